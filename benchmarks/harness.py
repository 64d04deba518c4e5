"""What the benchmark scripts share: a command line of named sections, and Markdown tables."""

import argparse
import time


def table(headers, rows):
    print("\n| " + " | ".join(headers) + " |\n|" + "---|" * len(headers), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def run_sections(description, *sections):
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(by_name)} (default: all)")
    names = parser.parse_args().names or list(by_name)
    for unknown in set(names) - set(by_name):
        parser.error(f"no section is called {unknown}")
    for name in names:
        start = time.perf_counter()
        print(f"\n## {name}: {by_name[name].__doc__}", flush=True)
        by_name[name]()
        print(f"\n({time.perf_counter() - start:.0f} s)")
