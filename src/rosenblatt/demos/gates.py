"""AND, OR and NAND learned as threshold units, and the proof that XOR cannot be."""

from rosenblatt.datasets import make_gate
from rosenblatt.demos import DemoPicture, Story
from rosenblatt.messages import counted
from rosenblatt.models.classic import ClassicPerceptron
from rosenblatt.separability import check_separability
from rosenblatt.visual import plot_boundary, plot_history, plot_separability
from rosenblatt.visual.drawing.canvas import head, new_figure, number
from rosenblatt.visual.network import draw_network


def run() -> Story:
    yield (
        "A McCulloch–Pitts unit fires when the weighted sum of its inputs passes a threshold. Its weights "
        "are set by hand. Here the classic rule finds them from each truth table, counting a tie as a "
        "mistake."
    )
    figure = new_figure(11, 6)
    columns = figure.subplots(2, 3, height_ratios=(1, 1.9)).T
    for name, (above, below) in zip(("AND", "OR", "NAND"), columns, strict=True):
        gate = make_gate(name)
        model = ClassicPerceptron(ties="mistake").fit(*gate)
        (first, second), threshold = model.coef_[0], number(model.threshold_[0])
        law = f"{number(first)}·x1 {'−' if second < 0 else '+'} {number(abs(second))}·x2 > {threshold}"
        yield f"{name} fires when {law}. It took {counted(model.n_updates_, 'update')}."
        draw_network(above, [model.coef_.T], [gate.feature_names, [f"> {threshold}"]])
        head(above, f"{name}: {law}")
        plot_boundary(model, gate, ax=below).set(xticks=[0, 1], yticks=[0, 1])
    yield DemoPicture("gates-units.png", figure)

    gate = make_gate("xor")
    model, proof = ClassicPerceptron(ties="mistake", max_iter=20).fit(*gate), check_separability(*gate)
    assert proof.witness_rows is not None and proof.witness_weights is not None
    terms: tuple[list[str], list[str]] = [], []
    for row, weight in zip(proof.witness_rows, proof.witness_weights, strict=True):
        terms[gate.y[row]].append("{}·({:.0f}, {:.0f})".format(weight, *gate.X[row]))
    yield (
        f"On XOR the rule still makes {counted(model.mistakes_[-1], 'mistake')} in epoch {model.n_iter_}, "
        f"and always will. The witness: {' + '.join(terms[0])} = {' + '.join(terms[1])}. That one point is a "
        "mean of rows that must not fire, and also of rows that must, so no threshold unit can get them all "
        "right."
    )
    figure = new_figure(11, 4.6)
    left, right = figure.subplots(1, 2)
    plot_history(model, ax=left)
    plot_separability(gate, result=proof, ax=right).set(xticks=[0, 1], yticks=[0, 1])
    yield DemoPicture("gates-xor.png", figure)
