"""Fails unless the last measured run took enough of the branches.

Coverage's own gate counts lines and branches together, and the many lines would hide the branches.
"""

import json
import sys
import tempfile

from coverage import Coverage

if __name__ == "__main__":
    measured = Coverage()
    measured.load()
    with tempfile.NamedTemporaryFile() as report:
        measured.json_report(outfile=report.name)
        totals = json.load(report)["totals"]
    percent = 100 * totals["covered_branches"] / totals["num_branches"]
    floor = measured.get_option("report:fail_under")
    print(f"Branches alone: {percent:.2f}% covered, which must be above {floor:g}%.")
    sys.exit(percent <= floor)
