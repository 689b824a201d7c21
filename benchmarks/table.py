"""Benchmark results as Markdown, ready for the docs."""


def print_table(title, columns, rows):
    """Print each row as soon as `rows` yields it."""
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def against(target, met):
    return f"{target}: {'met' if met else 'MISSED'}"
