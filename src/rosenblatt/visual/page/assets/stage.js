// Draws rows, regions and lines on a canvas. Places run from 0 to 1 on both axes. Colours come from the style.

const polygon = (sides, turn, radius, inner = radius) =>
  Array.from({ length: sides }, (_, i) => {
    const angle = 2 * Math.PI * (i / sides + turn), reach = i % 2 ? inner : radius;
    return [reach * Math.sin(angle), -reach * Math.cos(angle)];
  });

// matplotlib's markers, so that a class looks here as it does in the plots.
const SHAPES = {
  o: polygon(20, 0, 1), "^": polygon(3, 0, 1.35), s: polygon(4, 1 / 8, 1.25), D: polygon(4, 0, 1.25),
  v: polygon(3, 1 / 2, 1.35), P: polygon(8, 0, 1.5, 0.6), X: polygon(8, 1 / 8, 1.5, 0.6),
  "<": polygon(3, 3 / 4, 1.35), ">": polygon(3, 1 / 4, 1.35), p: polygon(5, 0, 1.15),
  "*": polygon(10, 0, 1.5, 0.65),
};
const SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]];
const ARROWS = "→↘↓↙←↖↑↗";

const blend = (from, to, part) =>
  Array.isArray(from) ? from.map((each, i) => blend(each, to[i], part)) : from + part * (to - from);

/** The part of a convex polygon where ax + by + c > 0, and the ends of the cut. */
function clip(corners, [a, b, c]) {
  const kept = [], cut = [];
  corners.forEach((from, i) => {
    const to = corners[(i + 1) % corners.length];
    const [here, there] = [from, to].map(([x, y]) => a * x + b * y + c);
    if (here > 0) kept.push(from);
    if (here > 0 !== there > 0) {
      cut.push(blend(from, to, here / (here - there)));
      kept.push(cut.at(-1));
    }
  });
  return { kept, cut };
}

/** The polygon in which each class is predicted. A tie goes to the earlier class. */
function regions(lines) {
  const scores = lines.length === 1 ? [[0, 0, 0], lines[0]] : lines;
  return scores.map((own, k) =>
    scores.reduce((corners, other, j) => {
      const lead = own.map((value, i) => value - other[i]);
      return lead.every((value) => value === 0) && k <= j ? corners : clip(corners, lead).kept;
    }, SQUARE));
}

function drawMarker(pen, [x, y], [, colour, shape], radius) {
  pen.beginPath();
  for (const [across, down] of SHAPES[shape]) pen.lineTo(x + radius * across, y + radius * down);
  pen.closePath();
  pen.fillStyle = colour;
  pen.fill();
}

/** A class's marker, to go beside its name. */
function swatch(look) {
  const canvas = Object.assign(element("canvas", []), { width: 48, height: 48, ariaHidden: true });
  drawMarker(canvas.getContext("2d"), [24, 26], look, 16);
  return canvas;
}

/** Where w and b are all 0, every place is a tie. The tint says which class that predicts, if either. */
function tiedAreas(lines, ties) {
  if (lines.length > 1 || lines[0].some(Boolean)) return undefined;
  return ["negative", "positive"].map((side) => (side === ties ? SQUARE : []));
}

class Stage {
  constructor(canvas) {
    Object.assign(this, { canvas, pen: canvas.getContext("2d") });
  }

  pixel([x, y]) {
    return [this.left + x * this.width, this.top + (1 - y) * this.height];
  }

  place([across, down]) {
    return [(across - this.left) / this.width, 1 - (down - this.top) / this.height];
  }

  /** The nearest row within `reach` of a pixel, or null. */
  rowNear([x, y], reach) {
    const gaps = this.pixels.map(([across, down]) => Math.hypot(across - x, down - y)), least = Math.min(...gaps);
    return least < reach ? gaps.lastIndexOf(least) : null;
  }

  /** Clear the canvas, and fit the frame into it with room for these labels on the left. */
  layOut(tickLabels) {
    const { canvas, pen } = this, style = getComputedStyle(canvas);
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    for (const name of ["ink", "muted", "faint", "card", "tint"]) {
      this[name] = style.getPropertyValue(`--${name}`);
    }
    this.em = parseFloat(style.fontSize);
    this.font = pen.font = `${this.em}px ${style.fontFamily}`;
    const widest = Math.max(0, ...tickLabels.map((text) => pen.measureText(text).width));
    this.tickRoom = Math.min(widest, width / 4);
    this.left = this.tickRoom + 2 * this.em;
    this.top = this.em / 2;
    this.width = Math.max(1, width - this.left - this.em / 2);
    this.height = Math.max(1, height - this.top - 3.2 * this.em);
  }

  /**
   * Draw a scene, after `layOut`. It has:
   *   classes       [name, colour, shape] for each
   *   axes, ticks   for each axis a name, and pairs [place, text]
   *   rows          {spot, label, wrong, tied} for each
   *   lines         [a, b, c] for each score, which is a multiple of ax + by + c
   *   areas         for each class a polygon to tint, if not where it is predicted
   *   plain         true for a line that has no weights, and so no arrow
   *   old, current  if any: the lines before an update, and the row {spot, label} that is being visited
   */
  draw(scene) {
    const { pen, em } = this, { classes, rows, lines, old, current } = scene;
    const room = Math.sqrt(this.width * this.height);
    this.radius = Math.max(2, room * Math.min(0.022, 0.04 / rows.length ** 0.27));
    this.pixels = rows.map(({ spot }) => this.pixel(spot));
    pen.save();
    this.#trace(SQUARE.map((corner) => this.pixel(corner)));
    pen.clip();
    pen.globalAlpha = this.tint;
    const areas = scene.areas ?? regions(lines);
    areas.forEach((corners, k) => this.fill(corners.map((each) => this.pixel(each)), classes[k][1]));
    pen.globalAlpha = 1;
    this.beneathRows(scene);
    this.#rows(scene);
    if (old) this.borders(old, this.muted, 1.5, [em / 2, em / 3]);
    const ends = this.borders(lines, this.ink, em / 6);
    if (lines.length === 1 && !scene.plain) this.#normal(lines[0], ends);
    pen.restore();
    this.current = current && this.pixel(current.spot);
    if (current) this.#spotlight(classes[current.label]);
    this.#axes(scene);
  }

  /** For a subclass that has more to draw within the frame. */
  beneathRows() {}

  /** Draw where the predicted class changes. Return the ends of the first such edge, if one is in view. */
  borders(lines, colour, width, dashes = []) {
    const edges = lines.length === 1 ? [clip(SQUARE, lines[0]).cut] : regions(lines).flatMap((corners) =>
      corners.map((corner, i) => [corner, corners[(i + 1) % corners.length]]));
    const onFrame = ([from, to]) => [0, 1].some((i) => from[i] === to[i] && from[i] % 1 === 0);
    const inner = edges.filter((ends) => ends.length && !onFrame(ends));
    for (const ends of inner) this.stroke(ends.map((end) => this.pixel(end)), colour, width, dashes);
    return inner[0];
  }

  label(text, [x, y]) {
    Object.assign(this.pen, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    Object.assign(this.pen, { strokeStyle: this.card, lineWidth: 4, fillStyle: this.ink });
    this.pen.strokeText(text, x, y, this.width);
    this.pen.fillText(text, x, y, this.width);
  }

  ring([x, y], radius, colour, width, dashes = []) {
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 2 * Math.PI);
    this.#outline(colour, width, dashes);
  }

  stroke(corners, colour, width, dashes = []) {
    this.#trace(corners);
    this.#outline(colour, width, dashes);
  }

  fill(corners, colour) {
    this.#trace(corners);
    this.pen.fillStyle = colour;
    this.pen.fill();
  }

  #rows({ rows, classes }) {
    const { radius, pixels } = this, width = Math.max(0.7, radius / 6);
    const ring = () => rows.forEach(({ wrong, tied }, row) => {
      if (tied) this.ring(pixels[row], 1.75 * radius, this.ink, 1.5 * width, [1.5 * width, 1.5 * width]);
      else if (wrong) this.ring(pixels[row], 1.75 * radius, this.ink, width);
    });
    // Many rings go beneath the rows, or they would hide the colours.
    const crowded = rows.filter(({ wrong, tied }) => wrong || tied).length > 40;
    if (crowded) ring();
    // Classes that share a spot stand side by side on it.
    const bySpot = new Map();
    rows.forEach(({ spot, label }) => bySpot.set(`${spot}`, (bySpot.get(`${spot}`) ?? new Set()).add(label)));
    rows.forEach(({ spot, label }, row) => {
      const here = [...bySpot.get(`${spot}`)], shift = 1.3 * radius * (here.indexOf(label) - (here.length - 1) / 2);
      drawMarker(this.pen, [pixels[row][0] + shift, pixels[row][1]], classes[label], radius);
      this.#outline(this.card, radius / 6);
    });
    if (!crowded) ring();
  }

  /** The arrow w, at right angles to the line on the screen. Without a line, the reason. */
  #normal([a, b, c], ends) {
    const { pen, em, ink } = this, angle = Math.atan2(-b / this.height, a / this.width);
    if (!ends) {
      const towards = ARROWS[(Math.round(4 * angle / Math.PI) + (a + b + 2 * c > 0 ? 12 : 8)) % 8];
      const reason = a || b ? `The line is out of view ${towards}` : "No line while w = 0";
      return this.label(reason, [this.left + this.width / 2, this.top + em]);
    }
    const step = ([x, y], length, turn = 0) =>
      [x + length * Math.cos(angle + turn), y + length * Math.sin(angle + turn)];
    const room = ([x, y]) =>
      Math.min(x - this.left, this.left + this.width - x, y - this.top, this.top + this.height - y);
    // It stands where it covers the fewest rows, and is drawn shorter rather than cut off.
    const cost = (foot) => 1e4 * Math.max(0, em - room(step(foot, 3.5 * em))) + this.#crowd(step(foot, 2 * em));
    const feet = [0.5, 0.35, 0.65, 0.2, 0.8].map((part) => this.pixel(blend(ends[0], ends[1], part)));
    const foot = feet.reduce((best, other) => (cost(other) < cost(best) ? other : best));
    const length = [2.8, 2, 1.2].find((each) => room(step(foot, (each + 0.7) * em)) > em / 2);
    if (!length) return;
    const tip = step(foot, length * em);
    this.stroke([foot, step(tip, -em / 2)], ink, em / 6);
    this.fill([tip, step(tip, -0.9 * em, 0.4), step(tip, -0.9 * em, -0.4)], ink);
    pen.font = `bold ${this.font}`;
    this.label("w", step(tip, 0.7 * em));
  }

  #crowd([x, y]) {
    return this.pixels.filter(([across, down]) => Math.hypot(across - x, down - y) < 2.2 * this.em).length;
  }

  #spotlight(look) {
    const radius = Math.max(this.radius, this.em / 2.4);
    this.ring(this.current, 1.5 * radius, this.card, 1.8 * radius);
    drawMarker(this.pen, this.current, look, radius);
    this.ring(this.current, 2 * radius, this.ink, this.em / 4.5);
  }

  #axes({ axes, ticks }) {
    const { pen, em, left, top, width, height, muted } = this, bottom = top + height;
    Object.assign(pen, { strokeStyle: this.faint, lineWidth: 1, font: this.font, textBaseline: "middle" });
    pen.strokeRect(left, top, width, height);
    Object.assign(pen, { fillStyle: muted, textAlign: "center" });
    let free = 0;
    for (const [place, text] of ticks[0]) {
      const x = left + place * width, half = pen.measureText(text).width / 2;
      if (x - half < free || x + half > this.canvas.clientWidth) continue;
      free = x + half + em / 2;
      this.stroke([[x, bottom], [x, bottom + em / 4]], muted, 1);
      pen.fillText(text, x, bottom + em);
    }
    pen.textAlign = "right";
    for (const [place, text] of ticks[1]) {
      const y = bottom - place * height;
      this.stroke([[left, y], [left - em / 4, y]], muted, 1);
      pen.fillText(text, left - em / 2, y, this.tickRoom);
    }
    Object.assign(pen, { fillStyle: this.ink, textAlign: "center" });
    pen.fillText(axes[0], left + width / 2, bottom + 2.4 * em, width);
    pen.rotate(-Math.PI / 2);
    pen.fillText(axes[1], -(top + height / 2), 0.7 * em, height);
    pen.rotate(Math.PI / 2);
  }

  #trace(corners) {
    this.pen.beginPath();
    for (const corner of corners) this.pen.lineTo(...corner);
  }

  #outline(colour, width, dashes = []) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width });
    this.pen.setLineDash(dashes);
    this.pen.stroke();
    this.pen.setLineDash([]);
  }
}
