// The picture of the points: the stage, in the points' own units, with the proof and the handles on it.

const MOST_STRETCH = 3; // columns whose extents differ by less get one scale, so that angles and margins are true

/** The ranges [low, high] of both axes, with room to add points. They take in the origin if it is near. */
function boundsOf(points) {
  const rangeOf = (values) => (values.length ? [Math.min(...values), Math.max(...values)] : [-2, 2]);
  const ranges = columnsOf(points).map(rangeOf);
  const extents = ranges.map(([low, high]) => (high - low > 1e-12 * Math.abs(high) + 1e-100 ? high - low : 0));
  return ranges.map(([low, high], j) => {
    const extent = extents[j] || Math.max(extents[1 - j], Math.abs(high) / 2) || 1;
    const room = extent * (points.length > 8 ? 0.12 : 0.55);
    const isNear = Math.max(low, -high) < extent / 2;
    return [(isNear ? Math.min(low, 0) : low) - room, (isNear ? Math.max(high, 0) : high) + room];
  });
}

const extentOf = ([low, high]) => high - low;

function ticksOf([low, high], most) {
  const unit = roundBelow(2.2 * (high - low) / most, [1, 2, 5]), first = Math.ceil(low / unit);
  const count = Math.floor(high / unit) - first + 1;
  return Array.from({ length: count }, (_, i) => nearestMultiple((first + i) * unit, unit))
    .map((value) => [(value - low) / (high - low), figure(value, 14)]);
}

class Board extends Stage {
  /** Lay the canvas out around `bounds`. `box` is then what it shows. */
  frame(bounds) {
    this.layOut(ticksOf(bounds[1], 8).map(([, text]) => `−${text.replace("−", "")}`));
    const extents = bounds.map(extentOf), pixels = [this.width, this.height];
    const scale = Math.max(extents[0] / pixels[0], extents[1] / pixels[1]);
    const isAlike = Math.max(...extents) < MOST_STRETCH * Math.min(...extents);
    const widened = ([low, high], j) => [-1, 1].map((side) => (low + high + side * scale * pixels[j]) / 2);
    this.box = isAlike ? bounds.map(widened) : bounds;
    this.grid = extents.map((extent) => roundBelow(extent / 40, [1, 5]));
  }

  spotOf(point) {
    return this.box.map((range, j) => (point[j] - range[0]) / extentOf(range));
  }

  pixelOf(point) {
    return this.pixel(this.spotOf(point));
  }

  pointAt(spot) {
    return this.box.map(([low, high], j) => blend(low, high, spot[j]));
  }

  /** The nearest round values that are well within the frame, so that the sums stay short. */
  snapped(point) {
    return this.spotOf(point).map((place, j) => {
      const value = nearestMultiple(blend(...this.box[j], Math.max(0.02, Math.min(0.98, place))), this.grid[j]);
      return Math.max(-largest, Math.min(largest, value));
    });
  }

  shows(point) {
    return this.spotOf(point).every((place) => place >= 0 && place <= 1);
  }

  /** Weights in the frame's units, all of one steepness so that they blend evenly. */
  lineOf(weights) {
    const line = [...this.box.map((range, j) => weights[j] * extentOf(range)), scoreOf(weights, this.pointAt([0, 0]))];
    const size = Math.hypot(line[0], line[1]) || Math.abs(line[2]) || 1;
    return line.map((value) => value / size);
  }

  /** Two points on a line by which to drag it, with its positive side to their left. Without a line, any two. */
  handlesOf(weights) {
    const line = this.lineOf(weights), { cut } = clip(blend(SQUARE, SQUARE.map(() => [0.5, 0.5]), 0.16), line);
    const [from, to] = cut.length === 2 ? cut : [[0.08, 0.08], [0.92, 0.08]];
    const turnsLeft = (to[0] - from[0]) * line[1] - (to[1] - from[1]) * line[0] >= 0;
    return (turnsLeft ? [from, to] : [to, from]).map((spot) => this.pointAt(spot));
  }

  /** Weights of about this `length` for the line through two handles, with no more digits than can be seen. */
  weightsThrough([from, to], length) {
    const normal = [from[1] - to[1], to[0] - from[0]].map((value) => length * value / Math.hypot(...minus(to, from)));
    const extents = this.box.map(extentOf), unseen = Math.hypot(...normal.map((value, j) => value * extents[j])) / 100;
    const weights = normal.map((value, j) => nearestMultiple(value, roundBelow(unseen / extents[j])));
    return [...weights, nearestMultiple(-inner(weights, blend(from, to, 0.5)), roundBelow(unseen))];
  }

  /**
   * After `frame`, draw `trainer`'s result, or that `part` of the way to it from the weights `from`.
   * `extras` may have the `verdict`, other `racers`, the `handles` of the start, and the keyboard's `cursor`,
   * with whether that `isCarrying` a point.
   */
  show(state, trainer, from, part, extras) {
    const { result, weights, last, ties } = trainer, { handles, cursor, verdict, racers } = extras;
    const lines = [blend(this.lineOf(from), this.lineOf(result), part)], isRunning = last && !trainer.ending;
    const rows = state.points.map((point) => {
      const score = trainer.score(part < 0.5 ? from : result, point);
      return { spot: this.spotOf(point), label: point[2], wrong: trainer.isMistake(score, point), tied: score === 0 };
    });
    // A rule that returns other weights than its latest shows those as the thin line.
    const thin = result === weights ? isRunning && last.multiple && !racers && last.before : weights;
    const most = [this.width / 4.5, this.height / 2.5].map((room) => Math.min(8, Math.max(2, room / this.em)));
    this.draw({
      ...extras, state, rows, lines, classes: looksOf(state), areas: tiedAreas(lines, ties),
      axes: [state.across, state.up], ticks: this.box.map((range, j) => ticksOf(range, most[j])),
      old: thin && [this.lineOf(thin)], current: isRunning && rows[last.row],
    });
    if (verdict?.witness) this.#meeting(verdict);
    if (handles) this.#handles(handles, !result[0] && !result[1]);
    if (cursor) this.#cursor(this.pixelOf(cursor));
    if (extras.isCarrying) this.ring(this.pixelOf(cursor), 1.6 * this.em, styled("bad"), 3);
  }

  beneathRows({ state, ticks, verdict, racers = [] }) {
    const { pen, em } = this, good = styled("good");
    ticks.forEach((marks, j) => marks.forEach(([place, text]) => {
      pen.globalAlpha = text === "0" ? 0.5 : 0.13;
      this.stroke([0, 1].map((end) => this.pixel(j ? [end, place] : [place, end])), this.muted, 1);
    }));
    if (verdict?.widest) {
      const { widest: [w1, w2, b], margin } = verdict, edges = [[w1, w2, b + margin], [-w1, -w2, margin - b]];
      const band = edges.reduce((corners, edge) => clip(corners, this.lineOf(edge)).kept, SQUARE);
      pen.globalAlpha = 0.14;
      this.fill(band.map((corner) => this.pixel(corner)), good);
      pen.globalAlpha = 0.6;
      for (const edge of edges) this.borders([this.lineOf(edge)], good, 1);
    }
    pen.globalAlpha = 0.4;
    for (const { weights, ending } of racers) {
      this.borders([this.lineOf(weights)], ending === "clean" ? good : this.muted, 1.2);
    }
    pen.globalAlpha = 1;
    looksOf(state).forEach(([, colour], label) => {
      const rows = verdict?.witness?.filter((row) => state.points[row][2] === label) ?? [];
      const corners = rows.map((row) => this.pixels[row]);
      this.stroke([...corners, ...corners.slice(0, 2)], colour, em / 5);
    });
  }

  #meeting({ meeting, witness }) {
    const centre = this.pixelOf(meeting);
    this.ring(centre, this.radius + this.em / 2, styled("bad"), this.em / 5);
    this.pen.font = `bold ${this.font}`;
    for (const row of witness) {
      const away = minus(this.pixels[row], centre), length = Math.hypot(...away);
      const reach = this.radius + this.em * (length > 1 ? 1.1 : 1.6);
      const direction = length > 1 ? away.map((value) => value / length) : [witness.indexOf(row) % 2 ? 1 : -1, 0];
      this.label(row + 1, this.pixels[row].map((value, j) => value + reach * direction[j]));
    }
  }

  #handles(handles, hasNoLine) {
    const { em } = this, ends = handles.map((handle) => this.pixelOf(handle));
    this.pen.font = this.font;
    if (hasNoLine) this.label("Drag a handle for a line", blend(...ends, 0.5));
    for (const end of ends) {
      this.ring(end, 0.3 * em, this.ink, 0.7 * em);
      this.ring(end, 0.32 * em, this.card, 0.28 * em);
    }
  }

  #cursor([x, y]) {
    for (const [across, down] of [[1, 0], [0, 1], [-1, 0], [0, -1]]) {
      const arm = [0.5, 1.6].map((reach) => [x + across * reach * this.em, y + down * reach * this.em]);
      this.stroke(arm, styled("bad"), 3);
    }
  }
}

const styled = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const looksOf = (state) =>
  ["negative", "positive"].map((side, label) => [state[side], styled(side), embedded.markers[label]]);
