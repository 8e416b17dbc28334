"""Copy the chief figures from the manual's tables to the README. Run it after the other benchmarks."""

import re

from benchmarks.harness import markdown_table, publish, published

PERFORMANCE, REAL_TABLES = "performance.md", "real-tables.md"


def number(cell: str) -> float:
    return float(re.findall(r"[\d.]+", cell)[0])


def percentage(cell: str) -> str:
    return cell.split(",")[0]


def losses(pairs: list[tuple[str, str]]) -> str:
    """On how many tables the peer, which is second, is the more accurate, and by how much at most."""
    gaps = [number(theirs) - number(ours) for ours, theirs in pairs]
    return f"{sum(gap > 0 for gap in gaps)} of the {len(gaps)} tables, by up to {max(gaps):.1f} points"


def line() -> tuple[str, str]:
    large = published(PERFORMANCE, "large")
    peers = [row for row in large if row[1] == "`LogisticRegression`"]
    ours = [row for row in large if row[0]]
    rows = [(own[0], own[3], own[4], peer[4]) for own, peer in zip(ours, peers, strict=True)]
    *tables, means, _, speed = published(PERFORMANCE, "tables")
    rows.append((f"{len(tables)} public tables", speed[1], *map(percentage, means[1:3])))
    header = "`Perceptron` on", "Speed against `LogisticRegression`", "Accuracy", "Its accuracy"
    return markdown_table(header, rows), losses([(row[1], row[2]) for row in tables])


def boosters() -> tuple[str, str]:
    """The summaries for both sets of tables, and the worst losses."""
    rows, worst = [], []
    for title in ("kept out", "tuned on"):
        found = {row[0]: row for row in published(REAL_TABLES, f"{title.replace(' ', '-')}-summary")}
        for name in ("Ensemble", "Units", "ChimeraBoost", "LightGBM, early stopping"):
            _, median, wins, _, speed = found[name]
            rows.append(
                (f"**{name}**" if name in ("Ensemble", "Units") else name, title, median, wins, speed)
            )
        worst.append(f"{found['Ensemble'][3]} and {found['Units'][3]} among those {title}")
    header = "Against CatBoost", "Tables", "Median log loss", "Lower on", "Speed"
    return markdown_table(header, rows), ", and ".join(worst)


def main() -> None:
    (line_table, line_losses), (boosters_table, worst) = line(), boosters()
    *dense, sparse, _ = (number(row[3]) for row in published(PERFORMANCE, "classic") if row[0])
    commands = {row[0]: row[1] for row in published(PERFORMANCE, "commands")}
    notes = [
        f"Against CatBoost, the worst tables of the ensemble and of the units are {worst}.",
        f"Logistic regression is more accurate than `Perceptron` on {line_losses}.",
        f"The classic rule fits {min(dense):.0f} to {max(dense):.0f} times as fast as scikit-learn's "
        f"`Perceptron` on dense rows, and {sparse} times on shuffled sparse ones.",
        f"`train` turns a 1 GB CSV into a measured model in {commands['`train`, 1 GB']}. A loaded model "
        f"answers one row in {published(PERFORMANCE, 'serving')[1][1]}.",
    ]
    text = "\n\n".join([boosters_table, line_table, "\n".join(f"- {note}" for note in notes)])
    publish("../README.md", "headlines", text)


if __name__ == "__main__":
    main()
