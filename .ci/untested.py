"""Print what a run of `.ci/run` could not test, from the JUnit files that its pytest runs left in a folder."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

SUITE_REPORT = "suite.xml"


def skip_reasons(reports: list[Path]) -> Counter[str]:
    """How many tests were skipped for each reason. A test that ran in any of the reports is not counted."""
    skipped, ran = {}, set()
    for report in reports:
        for case in ElementTree.parse(report).iter("testcase"):
            test, skip = (case.get("classname"), case.get("name")), case.find("skipped")
            if skip is None or skip.get("type") == "pytest.xfail":
                ran.add(test)
            else:
                skipped[test] = skip.get("message", "")
    return Counter(reason for test, reason in skipped.items() if test not in ran)


def main(folder: Path) -> None:
    print("\n== What this run could not test")
    if not (folder / SUITE_REPORT).exists():
        print("The run stopped before the test suite had finished, so the suite's results are unknown.")
    elif reasons := skip_reasons(sorted(folder.glob("*.xml"))):
        print("Skipped tests, counted by reason:")
        for reason, count in reasons.most_common():
            print(f"{count:5}  {reason}")
    else:
        print("No test was skipped.")
    print("Nothing ran on a real CARLA server or on a GPU. Tests that drive use the CPU stand-in.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
