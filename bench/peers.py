"""Runs cuf beside each peer that is installed, and prints how much faster cuf is."""

import argparse
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import Cost, side_by_side

import server


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    theirs: float | None = None
    note: str = ""


def installed(*names: str) -> str | None:
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        print(f"{names[-1]} is not on the PATH, so its rows are left out")
    return found


def compare(work: str, ours: list[str], theirs: list[str], folder: Path, runs: int) -> Row:
    cuf, peer = side_by_side([ours, theirs], folder, runs)
    memory = f"{cuf.mebibytes:.0f} MiB against {peer.mebibytes:.0f} MiB"
    return Row(work, cuf.seconds, peer.seconds, memory)


def batch_rows(args: argparse.Namespace) -> Iterator[Row]:
    check = [str(args.commands / "cuf-check"), "--output-format=concise"]
    if args.fortran and (fortitude := installed("fortitude")):
        peer = [fortitude, "check", "--output-format=concise"]
        yield compare("Check the project (fortitude)", check, peer, args.fortran, args.runs)
        yield compare(
            "The same, against fortitude's parse alone (`--select E001`)",
            check,
            [*peer, "--select=E001"],
            args.fortran,
            args.runs,
        )
    if args.lapack and (flang := installed("flang-22", "flang")):
        files = sorted(str(path) for path in args.lapack.glob("SRC/dla*.f"))
        peer = [flang, "-fc1", "-fsyntax-only", *files]
        yield compare("Check `SRC/dla*.f` (flang)", check + files, peer, args.lapack, args.runs)
    if args.opencl and (clang := installed("clang-22", "clang")):
        files = sorted(path.name for path in args.opencl.glob("*.cl"))
        peer = [clang, "-cl-std=CL1.2", "-fsyntax-only", *files]
        yield compare("Check the kernels (clang)", check + files, peer, args.opencl, args.runs)


def server_rows(args: argparse.Namespace) -> Iterator[Row]:
    ours = [str(args.commands / "cuf-ls")]
    if args.fortran and (fortls := installed("fortls")):
        peer = [fortls, "--disable_autoupdate"]
        root, file = args.fortran, args.fortran / args.fortran_file
        yield Row(
            f"Start the server, to the first diagnostics of `{file.name}` (fortls)",
            server.first_diagnostics_seconds(ours, root, file),
            server.first_diagnostics_seconds(peer, root, file),
        )
        yield Row(
            f"A keystroke in `{file.name}`, to diagnostics (fortls, to an outline)",
            server.keystroke_seconds(ours, root, file, server.diagnostics),
            server.keystroke_seconds(peer, root, file, server.outline),
        )
        yield Row(
            "The same, with the dimming that VS Code asks for",
            server.keystroke_seconds(ours, root, file, server.diagnostics, {"dimsWithTags": True}),
        )
    if args.opencl and (clangd := installed("clangd-22", "clangd")):
        root, file = args.opencl, args.opencl / args.opencl_file
        yield Row(
            f"A keystroke in `{file.name}`, to diagnostics (clangd)",
            server.keystroke_seconds(ours, root, file, server.diagnostics),
            server.keystroke_seconds([clangd], root, file, server.diagnostics),
        )


def rows_without_peers(args: argparse.Namespace) -> Iterator[Row]:
    ours = [str(args.commands / "cuf-ls")]
    if args.fortran:
        session = ours, args.fortran, args.fortran / args.fortran_file
        yield Row("The first completion", server.first_completion_seconds(*session))
        yield Row(
            f"References to `{args.procedure}` after an edit",
            server.references_after_edit_seconds(*session, args.procedure),
        )
        cost = server.references_cost(*session, args.constant)
        yield alone(f"The first references to `{args.constant}`", cost)
    if args.cuda:
        check = [str(args.commands / "cuf-check"), "--output-format=concise"]
        yield alone(f"Check `{args.cuda.name}`", side_by_side([check], args.cuda, args.runs)[0])
        yield Row(
            f"Start the server, to the first diagnostics of `{args.cuda_file}`",
            server.first_diagnostics_seconds(ours, args.cuda, args.cuda / args.cuda_file),
        )


def alone(work: str, cost: Cost) -> Row:
    return Row(work, cost.seconds, note=f"{cost.mebibytes:.0f} MiB")


def main() -> None:
    def absolute(path: str) -> Path:
        return Path(path).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commands", type=absolute, default="target/release")
    parser.add_argument("--fortran", type=absolute, help="a project, such as Quantum ESPRESSO")
    parser.add_argument("--fortran-file", default="PW/src/exx.f90", help="its file to type in")
    parser.add_argument("--procedure", default="start_clock", help="one that many files call")
    parser.add_argument("--constant", default="DP", help="one that nearly all files use")
    parser.add_argument("--lapack", type=absolute, help="a checkout of LAPACK")
    parser.add_argument("--opencl", type=absolute, help="a folder of kernels, such as darktable's")
    parser.add_argument("--opencl-file", default="basic.cl", help="its file to type in")
    parser.add_argument("--cuda", type=absolute, help="a folder, such as ggml's src/ggml-cuda")
    parser.add_argument("--cuda-file", default="mmq.cuh", help="its file to open")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    rows = [*batch_rows(args), *server_rows(args), *rows_without_peers(args)]
    print("| Work (peer) | cuf | Peer | Ratio | Peak memory |\n|---|---|---|---|---|")
    for row in rows:
        peer = f"{row.theirs:.3f} s | {row.theirs / row.ours:.1f}×" if row.theirs else "|"
        print(f"| {row.work} | {row.ours:.3f} s | {peer} | {row.note} |")


if __name__ == "__main__":
    main()
