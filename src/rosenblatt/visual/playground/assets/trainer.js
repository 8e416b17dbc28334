// The learning rules, one visit at a time. Each gives the weights of the library's model that it names.
// A point is [x1, x2, label], with a label of 0 or 1. Weights are [w1, w2, b].

const MOST_EPOCHS = 1000, MOST_VISITS = 200_000;
const CHARTED_UPDATES = 100;
const ZEROS = [0, 0, 0];

const columnsOf = (points) => [0, 1].map((j) => points.map((point) => point[j]));
const signOf = (point) => 2 * point[2] - 1;
const scoreOf = (weights, point) => weights[0] * point[0] + weights[1] * point[1] + weights[2];

/** Visits the points in turn. A subclass says what multiple of a point to add to the weights. */
class Trainer {
  visits = 0;
  updates = 0;
  mistakes = 0;
  ties = "negative";
  biasInput = 1; // the constant input that the bias multiplies
  epochs = 0;
  curve = []; // pairs [visits, accuracy]: after each of the first updates, and after each epoch
  last = null; // the latest visit
  cycle = null; // two epochs that ended with the same weights
  ending = null; // why it has stopped: "clean", "settled", "diverged" or "limit"

  constructor(points, start, mostEpochs = MOST_EPOCHS) {
    Object.assign(this, { points, start, weights: start });
    this.mostEpochs = Math.min(mostEpochs, Math.floor(MOST_VISITS / points.length));
  }

  /** The weights that the rule would return now. */
  get result() {
    return this.weights;
  }

  score(weights, point) {
    return scoreOf(weights, point);
  }

  predict(score) {
    return Number(this.ties === "positive" ? score >= 0 : score > 0);
  }

  isMistake(score, point) {
    return this.predict(score) !== point[2] || (score === 0 && this.ties === "mistake");
  }

  /** The share of the points that the rule would not take for mistakes. */
  accuracy(weights) {
    let right = 0;
    for (const point of this.points) right += !this.isMistake(this.score(weights, point), point);
    return right / this.points.length;
  }

  visit() {
    const row = this.visits % this.points.length, point = this.points[row], before = this.weights;
    const score = this.score(before, point), mistake = this.isMistake(score, point);
    const multiple = this.multiple(point, score, mistake);
    if (multiple) {
      this.add([multiple * point[0], multiple * point[1], multiple * this.biasInput]);
      this.updates += 1;
    }
    this.visits += 1;
    this.mistakes += mistake;
    this.last = { row, before, score, mistake, multiple };
    const endsEpoch = row === this.points.length - 1;
    const isCharted = endsEpoch || (multiple && this.updates <= CHARTED_UPDATES);
    if (isCharted) this.curve.push([this.visits, this.accuracy(this.result)]);
    if (!endsEpoch) return;
    this.epochs += 1;
    this.endEpoch();
    if (this.epochs === this.mostEpochs) this.ending ??= "limit";
  }

  add(change) {
    this.weights = this.weights.map((weight, j) => weight + change[j]);
  }

  endEpoch() {}
}

/** ClassicPerceptron: on a mistake, add a positive point to the weights, or subtract a negative one. */
class Classic extends Trainer {
  #updatesBefore = 0;
  #epochsByWeights = new Map();

  constructor(points, { step, ties, start, exact, mostEpochs }) {
    super(points, start, mostEpochs);
    Object.assign(this, { step, ties });
    // On paper, weights and scores have a fixed number of decimals. Rounding to those undoes binary's errors.
    const places = exact ? decimalPlaces(columnsOf(points).flat()) : Infinity;
    const weightPlaces = Math.max(decimalPlaces(start), decimalPlaces([step]) + places);
    [this.roundWeight, this.roundScore] = [weightPlaces, weightPlaces + places].map(roundingTo);
    this.#epochsByWeights.set(start.join(), 0);
  }

  score(weights, point) {
    return this.roundScore(scoreOf(weights, point));
  }

  multiple(point, score, mistake) {
    return mistake ? this.step * signOf(point) : 0;
  }

  add(change) {
    this.weights = this.weights.map((weight, j) => this.roundWeight(weight + change[j]));
  }

  endEpoch() {
    if (this.updates === this.#updatesBefore) this.ending = "clean";
    this.#updatesBefore = this.updates;
    if (this.ending || this.cycle) return;
    const key = this.weights.join();
    if (this.#epochsByWeights.has(key)) this.cycle = [this.#epochsByWeights.get(key), this.epochs];
    this.#epochsByWeights.set(key, this.epochs);
  }
}

/** ClassicPerceptron(pocket=True): the same updates, but it keeps the most accurate weights so far. */
class Pocket extends Classic {
  best = this.start;
  #mostRight = this.#countRight(this.start);

  get result() {
    return this.best;
  }

  add(change) {
    super.add(change);
    const right = this.#countRight(this.weights);
    if (right > this.#mostRight) [this.best, this.#mostRight] = [this.weights, right];
  }

  endEpoch() {
    super.endEpoch();
    if (this.ending !== "clean") return;
    this.best = this.weights;
    this.curve.push([this.visits, 1]);
  }

  #countRight(weights) {
    return this.points.filter((point) => this.predict(this.score(weights, point)) === point[2]).length;
  }
}

/** A network with no hidden layer and the squared loss, by SGD: move every score towards +1 or −1. */
class Adaline extends Trainer {
  #atLastEpoch = this.start;
  #tooLarge = 1e6 * Math.max(1, ...this.points.map((point) => Math.abs(scoreOf(this.start, point))));

  constructor(points, { step, start }) {
    super(points, start);
    this.step = step;
  }

  /** A round step at which no update takes a score more than half way to its target. */
  static usualStep(points) {
    const longest = Math.max(1, ...points.map(([x1, x2]) => x1 * x1 + x2 * x2 + 1));
    return Number(`1e${Math.floor(Math.log10(0.5 / longest))}`);
  }

  multiple(point, score) {
    if (Math.abs(score) > this.#tooLarge) this.ending = "diverged";
    return this.step * (signOf(point) - score);
  }

  endEpoch() {
    const hasRested = (weight, j) =>
      Math.abs(weight - this.#atLastEpoch[j]) <= 1e-6 * Math.abs(weight - this.start[j]) + 1e-12 * this.step;
    if (this.weights.every(hasRested)) this.ending ??= "settled";
    this.#atLastEpoch = this.weights;
  }
}

/** Perceptron(standardize=False, shuffle=False), before it scales its result. See kernels/margin.py. */
class Averaged extends Trainer {
  static SURE = 0.25; // a point with less doubt than this is beyond the margin
  #sumSquaredUpdates = 0;
  #lags = ZEROS;

  constructor(points, { margin }) {
    super(points, ZEROS);
    const columns = columnsOf(points).map(clipped);
    const squareLength = 1 + columns.flat().reduce((sum, value) => sum + value * value, 0) / points.length;
    this.biasInput = Math.sqrt(squareLength);
    this.firstStep = 16 / margin / squareLength;
    this.patience = (1 + columns.filter((values) => new Set(values).size > 1).length) / 2;
  }

  /** The average, in which the first t visits weigh t^1.5 together. */
  get result() {
    return this.weights.map((weight, j) => weight - this.#lags[j] / (this.visits ** 1.5 || 1));
  }

  multiple(point, score) {
    this.doubt = 1 / (1 + Math.exp(signOf(point) * score));
    if (uniform(0, this.visits) * Averaged.SURE >= this.doubt) return 0;
    const size = Math.max(this.doubt, Averaged.SURE) * Math.min(1, 2 * this.biasInput / Math.hypot(point[0], point[1]));
    this.#sumSquaredUpdates += size * size;
    return signOf(point) * size * this.firstStep / Math.sqrt(1 + this.#sumSquaredUpdates / this.patience);
  }

  add(change) {
    super.add(change);
    this.#lags = this.#lags.map((lag, j) => lag + change[j] * this.visits ** 1.5);
  }
}

/** Each rule's class, and the one setting that the page offers for it. */
const RULES = {
  classic: { Rule: Classic, setting: "step", usual: () => 1 },
  pocket: { Rule: Pocket, setting: "step", usual: () => 1 },
  averaged: { Rule: Averaged, setting: "margin", usual: () => 8 },
  adaline: { Rule: Adaline, setting: "step", usual: Adaline.usualStep },
};

/** As MultiStartPerceptron(standardize=False) draws them: a hundred lines that pass near the centre. */
function raceStarts(points, seed) {
  const [[mean1, spread1], [mean2, spread2]] = columnsOf(points).map(moments);
  const size = Math.sqrt(3) * (mean1 ** 2 + spread1 ** 2 + mean2 ** 2 + spread2 ** 2 + 1);
  const normal = (i) =>
    Math.sqrt(-2 * Math.log(1 - uniform(seed, 2 * i))) * Math.cos(2 * Math.PI * uniform(seed, 2 * i + 1));
  return Array.from({ length: 100 }, (_, i) => {
    const [w1, w2] = [spread1, spread2].map((spread, j) => size * normal(3 * i + j) / (spread || 1));
    return [w1, w2, size * normal(3 * i + 2) - w1 * mean1 - w2 * mean2];
  });
}

function racers(points, starts, ties) {
  return starts.map((start) => new Classic(points, { step: 1, ties, start, mostEpochs: 100 }));
}

/** The most accurate racer and, among equals, the one whose nearest point is farthest on its own side. */
function leaderOf(trainers) {
  const ranked = trainers.map((trainer) => {
    const { weights, points } = trainer, length = Math.hypot(weights[0], weights[1]);
    const margin = Math.min(...points.map((point) => signOf(point) * scoreOf(weights, point))) / length;
    return { trainer, accuracy: trainer.accuracy(weights), margin: length ? margin : -Infinity };
  });
  return ranked.sort((one, other) => other.accuracy - one.accuracy || other.margin - one.margin)[0].trainer;
}

/** The values, each moved to within four typical deviations of their median. */
function clipped(values) {
  const sorted = (numbers) => Float64Array.from(numbers).sort(), median = sorted(values)[values.length >> 1];
  const deviations = sorted(values.map((value) => Math.abs(value - median)).filter(Boolean));
  const reach = 4 * (deviations[Math.floor(0.75 * (deviations.length - 1))] ?? 0);
  return values.map((value) => Math.max(median - reach, Math.min(median + reach, value)));
}
