"""The reference driver, blind to other road users. It obeys lights and signs; its config is its speed in m/s."""

from routekit.agents.reference import ReferenceAgent


def get_entry_point():
    return "CarelessAgent"


class CarelessAgent(ReferenceAgent):
    def setup(self, config, *_):
        self.speed_mps = float(config)

    def new_driver(self):
        driver = super().new_driver()
        driver.lapses.blind_to_others, driver.lapses.top_speed_mps = True, self.speed_mps
        return driver
