"""Lights and stop signs, as a client sees them."""

import carla

from tests.carla_standin.clients import at

State = carla.TrafficLightState


def car_at_the_avenues_light(session):
    car = session.car(at(302))
    session.run(0.05)
    return car, car.get_traffic_light()


def test_a_junctions_lights_take_turns_for_ten_three_and_two_seconds(session):
    _, light = car_at_the_avenues_light(session)
    group = sorted(light.get_group_traffic_lights(), key=lambda each: each.get_pole_index())
    session.world.reset_all_traffic_lights()
    seen = []
    for seconds in (9.5, 1, 3, 2):
        session.run(seconds)
        seen.append([str(each.state)[0] for each in group])
    assert seen == [list("GRR"), list("YRR"), list("RRR"), list("RGR")]


def test_a_frozen_light_keeps_the_state_it_was_given_and_tells_the_car(session):
    car, light = car_at_the_avenues_light(session)
    light.freeze(True)
    light.set_state(State.Yellow)
    session.run(16)
    assert light.is_frozen()
    assert (light.state, car.get_traffic_light_state()) == (State.Yellow, State.Yellow)


def test_a_new_green_time_is_reported_and_obeyed(session):
    _, light = car_at_the_avenues_light(session)
    light.set_green_time(1.0)
    light.reset_group()
    session.run(1.5)
    assert (light.get_green_time(), light.state) == (1.0, State.Yellow)


def test_a_lights_stop_waypoints_are_its_two_lanes(session):
    _, light = car_at_the_avenues_light(session)
    assert sorted((each.road_id, each.lane_id) for each in light.get_stop_waypoints()) == [(1, -2), (1, -1)]


def test_a_stop_sign_holds_a_car_for_two_seconds(session):
    car = session.car(at(178.25, 302, yaw=90))
    session.run(1.9)
    assert (car.is_at_traffic_light(), car.get_traffic_light_state()) == (False, State.Red)
    session.run(0.3)
    assert car.get_traffic_light_state() == State.Green
