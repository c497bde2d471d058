#!/usr/bin/env python3
"""Misspells variables in real kernels, one at a time, and counts how many cuf-check catches.

Only files with no error take part. An OpenCL mutant counts if clang refuses it, which shows that
the line is active. HIP and CUDA need headers that clang lacks, so there lines under `#if` are left out.
"""

import argparse
import json
import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

OPENCL = {".cl", ".ocl", ".opencl"}
CPP = {".cu", ".hip", ".cpp"}
KERNEL = re.compile(r"\b(?:__kernel|kernel|__global__)\b[^;{}#]*\{")
DECLARED = re.compile(
    r"\b(?:u?(?:char|short|int|long)|unsigned|float|double|size_t)\d*[\s*]+(?!const\b|int\b|long\b|_*restrict)(\w+)\s*[,;=)\[]"
)
NOT_CODE = re.compile(
    r'R"(\w*)\([\s\S]*?\)\1"|//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|^[ \t]*#(?:.*\\\r?\n)*.*',
    re.MULTILINE,
)
CONDITIONAL = re.compile(r"^[ \t]*#[ \t]*(if|endif)", re.MULTILINE)


def uses(text: str) -> Iterator[re.Match[str]]:
    """Each use, in a kernel's body, of a variable that the kernel declares."""
    code = NOT_CODE.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), text)
    for kernel in KERNEL.finditer(code):
        depth, end = 1, kernel.end()
        while depth and end < len(code):
            depth += {"{": 1, "}": -1}.get(code[end], 0)
            end += 1
        names = {match[1] for match in DECLARED.finditer(code, kernel.start(), end)}
        for word in re.compile(r"(?<![.\w])(?<!->)[A-Za-z_]\w*").finditer(code, kernel.end(), end):
            is_declarator = re.search(
                r"\b(?!return\b|else\b)[A-Za-z_]\w*\s+$", code[word.start() - 30 : word.start()]
            )
            statement = code[
                max(code.rfind(mark, 0, word.start()) for mark in ";{}") + 1 : word.end() + 1
            ]
            is_listed = (
                re.match(r"\s*(?:\w+[\s*]+)+\w", statement)
                and re.search(r"(?:,|^[\w\s]*)[\s*]*\w+.$", statement, re.DOTALL)
                and statement.count("(") == statement.count(")")
            )
            if word[0] in names and not is_declarator and not is_listed:
                yield word


def is_conditional(text: str, offset: int) -> bool:
    return sum(1 if match[1] == "if" else -1 for match in CONDITIONAL.finditer(text, 0, offset)) > 0


def misspelt(name: str, chance: random.Random) -> str:
    at = chance.randrange(len(name))
    doubled = name[: at + 1] + name[at:]
    dropped = name[:at] + name[at + 1 :]
    swapped = name[:at] + name[at : at + 2][::-1] + name[at + 2 :]
    return chance.choice([doubled, dropped, swapped])


def errors(checker: Path, folder: Path, path: Path, text: str) -> list[str]:
    command: list[str | Path] = [
        checker,
        "--select",
        "error",
        "--output-format",
        "json",
        "--stdin-filename",
        path.relative_to(folder),
    ]
    done = subprocess.run(
        command,
        cwd=folder,
        input=text.encode("latin-1"),
        capture_output=True,
        timeout=60,
        check=False,
    )
    return [report["message"] for report in json.loads(done.stdout)]


def clang_accepts(clang: str, path: Path, text: str) -> bool:
    command = [clang, "-x", "cl", "-fsyntax-only", "-w", "-I.", "-"]
    return (
        subprocess.run(
            command, cwd=path.parent, input=text.encode("latin-1"), capture_output=True, check=False
        ).returncode
        == 0
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checker", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--clang", default="clang-22")
    parser.add_argument("--per-file", type=int, default=2)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    checker, chance = options.checker.resolve(), random.Random(options.seed)
    tried, caught = Counter[str](), Counter[str]()
    files = [(folder, path) for folder in options.folders for path in folder.rglob("*")]
    for folder, path in sorted(it for it in files if it[1].suffix in OPENCL | CPP):
        text, is_opencl = path.read_text("latin-1"), path.suffix in OPENCL
        words = [word for word in uses(text) if is_opencl or not is_conditional(text, word.start())]
        if (
            not words
            or errors(checker, folder, path, text)
            or (is_opencl and not clang_accepts(options.clang, path, text))
        ):
            continue
        for word in chance.sample(words, min(options.per_file, len(words))):
            slips = (misspelt(word[0], chance) for _ in range(20))
            wrong = next(
                (it for it in slips if it.isidentifier() and not re.search(rf"\b{it}\b", text)),
                word[0] + "q",
            )
            mutant = text[: word.start()] + wrong + text[word.end() :]
            if is_opencl and clang_accepts(options.clang, path, mutant):
                continue
            language = "OpenCL" if is_opencl else "HIP and CUDA"
            tried[language] += 1
            if any(f"`{wrong}`" in message for message in errors(checker, folder, path, mutant)):
                caught[language] += 1
            else:
                line = text.count("\n", 0, word.start()) + 1
                print(f"missed {path}:{line}: {word[0]} as {wrong}")
    for language, count in tried.items():
        print(f"{language}: {caught[language]} of {count} caught ({caught[language] / count:.1%})")


if __name__ == "__main__":
    main()
