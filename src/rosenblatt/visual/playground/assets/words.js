// What the page says of a visit, a run and a verdict. It works nothing out that the trainer has not.

const pair = ([first, second], digits) => `(${figure(first, digits)}, ${figure(second, digits)})`;
/** "≈" if any of the values loses more than binary's own error in being shown. */
const equals = (values, digits) =>
  (values.every((value) => Math.abs(figure(value, digits).replaceAll("−", "-") - value) <= 1e-12 * Math.abs(value)) ? "=" : "≈");
const weightsText = ([w1, w2, b], digits) =>
  `w ${equals([w1, w2], digits)} ${pair([w1, w2], digits)}, b ${equals([b], digits)} ${figure(b, digits)}`;
/** The classic rule's sums are short by nature, and can be checked to the last digit. The others are rounded. */
const digitsFor = (trainer) => (trainer instanceof Classic ? 5 : 3);
const percent = (share) => `${share < 1 ? Math.min(99.9, Math.round(1000 * share) / 10) : 100}%`;

/** The marks keep a right-to-left name from reordering the numbers around it. */
const className = (state, label) => `“\u2068${label ? state.positive : state.negative}\u2069”`;

/** The name of the weights that a rule returns, unless they are simply its latest. */
const keptBy = (trainer) => (trainer instanceof Pocket ? "In the pocket" : trainer instanceof Averaged && "The average");

const RULE_TEXTS = {
  classic: ["On a mistake, add or subtract the point:", "w ← w ± η·x,  b ← b ± η"],
  pocket: ["The classic rule, keeping the best weights so far:", "w ← w ± η·x,  b ← b ± η"],
  averaged: ["It starts from 0, sets its own step k, and averages:", "w ← w ± k·x, unless it is sure of the point"],
  adaline: ["Move every score s towards its target t = ±1:", "w ← w + η(t − s)·x,  b ← b + η(t − s)"],
};

/** A sentence, and the sums behind it. */
function describeVisit(trainer, rule, state) {
  if (!trainer.last) {
    const firing = trainer.ties === "positive" ? "of 0 or more" : "above 0";
    const says = `A score s = w·x + b ${firing} predicts ${className(state, 1)}.`;
    return { says, sums: [...RULE_TEXTS[rule], `Start: ${weightsText(trainer.start)}`] };
  }
  const point = trainer.points[trainer.last.row];
  const says = `Point ${trainer.last.row + 1} is ${className(state, point[2])}${judgement(trainer, state)}.`;
  return { says, sums: sumsOf(trainer, point) };
}

function judgement(trainer, state) {
  const { row, before, score, mistake, multiple } = trainer.last, point = trainer.points[row];
  const predicted = className(state, trainer.predict(score));
  if (score === 0) {
    if (trainer.ties === "mistake") return ", and s = 0 is a tie, which counts as a mistake";
    if (mistake) return `, but s = 0 is a tie, which predicts ${predicted}: a mistake`;
    return ", and s = 0 is a tie, which predicts that";
  }
  const isRounding = Math.abs(score) < 1e-13 * scoreOf(before.map(Math.abs), point.map(Math.abs));
  const sign = `s ${score > 0 ? ">" : "<"} 0${isRounding ? " (by binary rounding alone)" : ""}`;
  if (mistake) return `, but ${sign} predicts ${predicted}: a mistake`;
  if (!(trainer instanceof Averaged && multiple)) return `, and ${sign} predicts that: right`;
  const why = trainer.doubt < Averaged.SURE ? "beyond the margin, but drawn by chance" : "but inside the margin";
  return `: right and ${percent(1 - trainer.doubt)} sure, ${why}`;
}

function sumsOf(trainer, point) {
  const { before, score, multiple } = trainer.last, { weights, biasInput } = trainer, digits = digitsFor(trainer);
  const shown = (value) => figure(value, digits), term = (value) => (value < 0 ? `(${shown(value)})` : shown(value));
  const products = [0, 1].map((j) => `${term(before[j])} × ${term(point[j])}`);
  const is = (...values) => equals(values, digits), [x1, x2] = point;
  const scoring = `s = ${products.join(" + ")} + ${term(before[2])} ${is(...before, x1, x2, score)} ${shown(score)}`;
  if (!multiple) return [scoring, `No change: ${weightsText(before, digits)}`];
  const step = `${multiple < 0 ? "−" : "+"} ${shown(Math.abs(multiple))}`;
  return [
    scoring,
    trainer instanceof Adaline &&
      `η(t − s) = ${figure(trainer.step)} × (${shown(signOf(point))} − ${term(score)}) ` +
      `${is(score, multiple)} ${shown(multiple)}`,
    `w ← ${pair(before, digits)} ${step} × ${pair(point, digits)} ` +
      `${is(before[0], before[1], multiple, x1, x2, weights[0], weights[1])} ${pair(weights, digits)}`,
    `b ← ${shown(before[2])} ${step}${biasInput === 1 ? "" : ` × ${shown(biasInput)}`} ` +
      `${is(before[2], multiple, biasInput, weights[2])} ${shown(weights[2])}`,
  ].filter(Boolean);
}

/** How the run has ended, or that it never will, and which weights it returns. */
function describeRun(trainer) {
  const { ending, cycle, result, mistakes, epochs } = trainer;
  const then = cycle?.[0] ? `after epoch ${thousands(cycle[0])}` : "at the start";
  const repeat = cycle && `after epoch ${thousands(cycle[1])} they are as they were ${then}`;
  const news = cycle ? `The weights have entered a cycle: ${repeat}.` : {
    clean: `Done, after ${counted(mistakes, "mistake")}: a whole epoch was right.`,
    settled: "Settled: each epoch now ends with the same weights.",
    diverged: "Diverged: each step overshoots. Try a tenth of this η.",
    limit: `Stopped at the limit of ${counted(epochs, "epoch")}.`,
  }[ending];
  const isLopsided = trainer.points.some(([x1, x2]) => Math.hypot(x1, x2) > 30);
  const advice = isLopsided && !["clean", "diverged"].includes(ending) &&
    "Large values leave b far behind w: try Standardise.";
  const kept = trainer.visits && keptBy(trainer);
  const shown = kept && `${kept} (solid line): ${weightsText(result, digitsFor(trainer))}.`;
  return [news, advice, shown].filter(Boolean).join(" ");
}

function describeRace(trainers, leader) {
  const done = trainers.filter(({ ending }) => ending === "clean").map(({ mistakes }) => mistakes);
  const cycling = trainers.filter(({ cycle }) => cycle).length, accuracy = leader.accuracy(leader.weights);
  const isOver = trainers.every(({ ending, cycle }) => ending || cycle);
  const range = `${thousands(Math.min(...done))} to ${counted(Math.max(...done), "mistake")}`;
  return {
    says: `${trainers.length} classic perceptrons start from random lines. The epoch is the race's, ` +
      `and the other counts are the leader's.`,
    sums: [
      `Finished (green): ${done.length}${done.length ? `, after ${range}` : ""}`,
      `In a cycle: ${cycling}`,
      `${isOver ? "Still wrong at the limit" : "Still running"}: ${trainers.length - done.length - cycling}`,
    ],
    news: `Line ${trainers.indexOf(leader) + 1} ${isOver ? "wins" : "leads"}: it gets ${percent(accuracy)} right` +
      `${accuracy === 1 ? ", with the widest margin of those that do" : ", and none gets more"}.` +
      ` Its start: ${weightsText(leader.start, 3)}.` +
      (accuracy === 1 && !leader.mistakes ? " It was right from its start, by luck." : ""),
  };
}

/** A headline and its reason. `classic` is a run for which Novikoff's bound holds, if the page has one. */
function describeVerdict(verdict, state, classic) {
  if (verdict.margin === Infinity) {
    return ["There is only one class.", `Add a point of ${className(state, 1 - state.points[0][2])}.`];
  }
  if (verdict.withinRounding) return ["The classes touch, within rounding.", "The gap is too fine for 64-bit numbers."];
  if (verdict.kind === "complete") {
    const { start = ZEROS, step = 1 } = classic ?? {}, bound = mistakeBound(verdict, start, step);
    const most = bound < 1e9 ? counted(bound, "mistake") : `${figure(bound, 3)} mistakes`;
    const from = start.some(Boolean) ? "from this start," : "from w = 0,";
    const soFar = classic ? ` So far: ${thousands(classic.mistakes)}.` : "";
    return [
      "A line separates the classes.",
      `The widest margin is ${figure(verdict.margin, 3)}, half the green band's width. ` +
        `Novikoff's bound: ${from} the classic rule makes at most ${most}.${soFar}`,
    ];
  }
  const [first, second] = [0, 1].map((label) => {
    const rows = verdict.witness.filter((row) => state.points[row][2] === label).map((row) => row + 1);
    rows.sort((one, other) => one - other);
    return `${["point", "segment", "triangle"][rows.length - 1]} ${rows.join("–")} (${className(state, label)})`;
  });
  const headline = verdict.kind === "overlap" ? "they overlap" : "they touch";
  return [
    `No line separates the classes: ${headline}.`,
    `The witness: ${first} meets ${second} at ${pair(verdict.meeting, 4)}, circled in red. ` +
      "A line would need that spot on both sides.",
  ];
}
