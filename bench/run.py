"""Times cuf-run's devices against their peers, by the kernel's own time.

`cpu` compares the CPU device with Oclgrind and PoCL on six unlike kernels. `gpu` compares our
PTX with nvcc's on the kernels beside this file, and needs an NVIDIA GPU.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
# What cuf-run would choose for these overruns an array, or grows with the square of the grid.
INPUTS = {
    "matvec": "--arg=n=64",
    "nbody": "--arg=n=4096 --arg=p=random:16384 --arg=a=zeros:12288",
    "spmv": "--arg=n=65536 --arg=starts=iota:65537 --arg=columns=iota:65536",
    "transpose": "--block=32,8 --arg=n={side} --arg=a=random:{area} --arg=b=zeros:{area}",
}


def seconds(cuf_run: Path, *arguments: str | Path, **variables: str) -> float:
    command = [cuf_run, "--isolated", "--output-format=json", "--timeout=3000", *arguments]
    report = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=os.environ | variables)
    return float(json.loads(report.stdout)["seconds"])


def launches(side: int) -> dict[str, str]:
    """The options for each kernel. Those with the most work per thread get fewer."""

    def square(n: int, *arrays: str) -> str:
        sizes = " ".join(f"--arg={array}:{n * n}" for array in arrays)
        return f"--block=16,16 --grid={n // 16},{n // 16} --arg=n={n} {sizes}"

    def line(n: int, blocks: int, output: str) -> str:
        return f"--block=256 --grid={blocks} --arg=n={n} --arg=x=random:{n} --arg={output}"

    area = side * side
    return {
        "matmul": square(side // 4, "a=random", "b=random", "c=zeros"),
        "stencil": square(side, "a=random", "b=zeros"),
        "reduction": line(area, area // 256, f"partial=zeros:{area // 256}"),
        "histogram": line(area, area // 4096, "bins=zeros:256"),
        "mandelbrot": square(side // 2, "counts=zeros"),
        "rates": line(area, area // 256, f"rate=zeros:{area}"),
    }


def cpu(cuf_run: Path, oclgrind: Path, size: int) -> None:
    gains: list[float] = []
    losses: list[float] = []
    print("| Kernel | Checked | Oclgrind | Ratio | Unchecked | PoCL | Ratio |")
    for name, options in launches(size).items():
        file = "../tests/kernels/cooperation.cl" if name == "matmul" else "kernels/cpu.cl"
        kernel = [str(HERE / file), f"--kernel={name}", *options.split()]
        checked = seconds(cuf_run, *kernel, "--device=cpu", "--repeat=11")
        unchecked = seconds(cuf_run, *kernel, "--device=cpu", "--no-check", "--repeat=11")
        pocl = seconds(cuf_run, *kernel, "--device=opencl", "--repeat=11")
        with tempfile.TemporaryDirectory() as vendors:
            Path(vendors, "oclgrind.icd").write_text(f"{oclgrind}\n")
            variables = {"OCL_ICD_VENDORS": vendors, "OCLGRIND_DATA_RACES": "1"}
            races = seconds(cuf_run, *kernel, "--device=opencl", **variables)
        gains.append(races / checked)
        losses.append(unchecked / pocl)
        print(
            f"| {name} | {1e3 * checked:.2f} ms | {races:.2f} s | {gains[-1]:.0f}"
            f" | {1e3 * unchecked:.2f} ms | {1e3 * pocl:.2f} ms | {losses[-1]:.1f} |",
            flush=True,
        )
    gain, loss = map(statistics.geometric_mean, (gains, losses))
    print(f"Checked: {gain:.0f} times as fast as Oclgrind. Unchecked: {loss:.1f} times PoCL's time")


def gpu(cuf_run: Path, device: str, threads: int) -> None:
    ratios: list[float] = []
    for source in sorted((HERE / "kernels").glob("*.cu")):
        text = subprocess.check_output(["nvcc", "-ptx", source, "-o", "-"], text=True)
        mangled = re.findall(r"\.entry (_Z(\d+)(\w+))", text)
        for symbol, length, rest in mangled:
            text = text.replace(symbol, rest[: int(length)])
        side = round(threads**0.5) // 32
        grid = f"--grid={side},{side}" if "%ctaid.y" in text else f"--grid={threads // 256}"
        launch = [str(source), f"--device={device}", grid, "--no-check", "--repeat=21"]
        launch += INPUTS.get(source.stem, "").format(side=32 * side, area=(32 * side) ** 2).split()
        with tempfile.TemporaryDirectory() as folder:
            ptx = Path(folder, "nvcc.ptx")
            ptx.write_text(text)
            ours, theirs = seconds(cuf_run, *launch), seconds(cuf_run, *launch, "--ptx", ptx)
        ratios.append(ours / theirs)
        print(
            f"{source.stem}: {1e6 * ours:.0f} us, and {1e6 * theirs:.0f} us from nvcc", flush=True
        )
    print(f"Time, as a share of nvcc's: {statistics.geometric_mean(ratios):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuf-run", type=Path, required=True)
    commands = parser.add_subparsers(dest="command", required=True)
    on_cpu, on_gpu = commands.add_parser("cpu"), commands.add_parser("gpu")
    installed = next(Path("/usr/lib").glob("oclgrind/liboclgrind-rt-icd.so"), None)
    on_cpu.add_argument(
        "--oclgrind", type=Path, default=installed, required=not installed, help="its ICD library"
    )
    on_cpu.add_argument("--size", type=int, default=512, help="a multiple of 64")
    on_gpu.add_argument("--device", default="cuda")
    on_gpu.add_argument("--threads", type=int, default=1 << 20)
    args = parser.parse_args()
    if args.command == "cpu":
        cpu(args.cuf_run, args.oclgrind, args.size)
    else:
        gpu(args.cuf_run, args.device, args.threads)


if __name__ == "__main__":
    main()
