"""Times cuf-check on a project with and without the GPU rules."""

import argparse
import re
from pathlib import Path

from measure import side_by_side

RULES = Path(__file__).parents[1] / "semantics/src/rules/gpu"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("cuf_check", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="for cuf-check")
    options = parser.parse_args()

    sources = "".join(path.read_text() for path in RULES.glob("*.rs"))
    codes = re.findall(r'pub [A-Z_]+: "([a-z-]+)"', sources)
    command = [str(options.cuf_check.resolve()), "--output-format", "json", *options.arguments]
    commands = [[*command, "--ignore", ",".join(codes)], command]
    without, with_rules = (
        it.seconds for it in side_by_side(commands, options.folder, options.runs)
    )
    added = with_rules / without - 1
    print(f"{options.folder.name}: {without:.3f} s without, {with_rules:.3f} s with: {added:+.1%}")


if __name__ == "__main__":
    main()
