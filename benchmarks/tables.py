"""Markdown tables, for the benchmarks."""

from tabulate import tabulate


def print_table(title, header, rows, numbers=".2f"):
    print(f"### {title}\n\n{tabulate(rows, header, 'github', floatfmt=numbers)}\n", flush=True)
