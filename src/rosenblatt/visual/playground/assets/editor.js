// Moving the points and the starting line on a board, by mouse, finger or keyboard.

const FINGER = 22; // pixels: half of a touch target
const HOLD_MS = 300;

class Editor {
  cursor = null; // where the keyboard is, while it has the board
  handles = null;
  #cursorRow = null;
  #drag = null;
  #carried = null; // the row that the keyboard has picked up
  #grip = null; // the handles as they were let go, and the start that they made

  /** `page` has the `state` and the `tool`, and takes each `change`. */
  constructor(board, page) {
    Object.assign(this, { board, page });
    const { canvas } = board, at = (event) => {
      const { left, top } = canvas.getBoundingClientRect();
      return [event.clientX - left, event.clientY - top];
    };
    canvas.onpointerdown = (event) => {
      if (event.button || !event.isPrimary) return;
      canvas.setPointerCapture(event.pointerId);
      this.#press(at(event), event.pointerType === "touch");
    };
    canvas.onpointermove = (event) => event.isPrimary && (this.#drag ? this.#pull(at(event)) : this.#hover(at(event)));
    canvas.onpointerup = (event) => event.isPrimary && this.#release();
    canvas.onpointercancel = () => (this.#drag = null);
    // A finger that holds nothing scrolls the page. And after a click, the arrow keys still step.
    for (const type of ["touchstart", "touchmove", "contextmenu"]) {
      canvas.addEventListener(type, (event) => this.#drag?.held && event.preventDefault(), { passive: false });
    }
    canvas.onmousedown = (event) => {
      event.preventDefault();
      document.activeElement.blur();
    };
    canvas.onkeydown = (event) => this.#key(event);
    canvas.onfocus = () => this.#moveCursor(board.snapped(board.pointAt([0.5, 0.5])));
    canvas.onblur = () => {
      this.cursor = this.#carried = null;
      page.redraw();
    };
  }

  get isCarrying() {
    return Boolean(this.#carried);
  }

  /** Put handles on these starting weights, or with null, take them away. */
  offer(start) {
    const isKept = this.#grip?.start === start && this.#grip.handles.every((handle) => this.board.shows(handle));
    this.handles = isKept ? this.#grip.handles : start && this.board.handlesOf(start);
  }

  /** What is under a pointer: a row, or the handles that would move. */
  #heldAt(pixel, isFinger) {
    const { board, page } = this, reach = isFinger ? FINGER : board.radius + 4;
    const row = board.rowNear(pixel, reach), gap = (other) => Math.hypot(...minus(pixel, other));
    const ends = page.tool === "erase" ? [] : (this.handles ?? []).map((handle) => board.pixelOf(handle));
    const end = ends.findIndex((each) => gap(each) < (row === null ? FINGER : gap(board.pixels[row])));
    if (end >= 0) return { ends: [end] };
    if (row !== null) return { row };
    const [a, b, c] = board.lineOf(page.state.start), [x, y] = board.place(pixel);
    const isOnLine = Math.abs(a * x + b * y + c) < reach / 2 * Math.hypot(a / board.width, b / board.height);
    return ends.length && isOnLine ? { ends: [0, 1] } : null;
  }

  #hover(pixel) {
    const [onSomething, onNothing] = this.page.tool === "erase" ? ["pointer", ""] : ["grab", "crosshair"];
    this.board.canvas.style.cursor = this.#heldAt(pixel) ? onSomething : onNothing;
  }

  /** A finger takes what is right under it at once, and what is only near it after a moment. */
  #press(pixel, isFinger) {
    const { page } = this, near = this.#heldAt(pixel, isFinger), held = page.tool === "erase" ? near : this.#heldAt(pixel);
    const drag = (this.#drag = { pixel, held, isFinger, handles: this.handles, before: page.state, hasMoved: false });
    if (isFinger && near) setTimeout(() => {
      if (this.#drag === drag && !drag.hasMoved) Object.assign(drag, { held: near, hasWaited: true });
    }, HOLD_MS);
  }

  #pull(pixel) {
    const { board, page } = this, drag = this.#drag, { held, before } = drag, shift = minus(pixel, drag.pixel);
    drag.hasMoved ||= Math.hypot(...shift) > 4;
    if (!held || !drag.hasMoved) return;
    const shifted = (point) => board.pointAt(board.place(board.pixelOf(point).map((value, j) => value + shift[j])));
    if (!held.ends) return this.#put(held.row, board.snapped(shifted(before.points[held.row])), drag);
    const handles = drag.handles.map((handle, end) => (held.ends.includes(end) ? shifted(handle) : handle));
    if (Math.hypot(...minus(...handles.map((handle) => board.pixelOf(handle)))) < FINGER) return;
    const length = Math.hypot(before.start[0], before.start[1]) || page.usualLength();
    this.#grip = { handles, start: board.weightsThrough(handles, length) };
    page.change({ start: this.#grip.start, visits: 0 }, drag);
  }

  #release() {
    const { board } = this, { held, hasMoved = true, pixel, isFinger, hasWaited } = this.#drag ?? {};
    this.#drag = null;
    if (hasMoved) return;
    const point = board.pointAt(board.place(pixel));
    const isFree = held?.ends ? held.ends.length > 1 : !held || (isFinger && !hasWaited); // a tap adds, even in a crowd
    if (this.page.tool === "erase") this.#remove(held?.row);
    else if (isFree && board.shows(point)) this.#add(board.snapped(point));
  }

  #key(event) {
    const { board, page, cursor } = this, { points } = page.state, row = this.#rowAtCursor();
    if (this.#carried?.row !== row) this.#carried = null; // an undo has taken it away
    const move = (across, up) => () => {
      const steps = [across, up].map((each) => each * (event.shiftKey ? 1 : 5));
      const to = board.snapped(cursor.map((value, j) => value + steps[j] * board.grid[j]));
      if (this.#carried) this.#put(this.#carried.row, to, this.#carried);
      this.#moveCursor(to);
    };
    const jump = (by) => () => {
      if (!points.length) return;
      this.#carried = null;
      const next = ((row ?? (by > 0 ? -1 : 0)) + by + points.length) % points.length;
      this.#moveCursor(points[next].slice(0, 2), next);
    };
    const remove = () => {
      this.#carried = null;
      this.#remove(row);
    };
    const enter = () => {
      if (page.tool === "erase") return remove();
      if (row === undefined) return this.#add(cursor);
      this.#carried = this.#carried ? null : { row };
      const what = this.#carried ? "picked up. Arrows move it, and Enter puts it down" : "put down";
      page.announce(`Point ${row + 1} ${what}.`);
      page.redraw();
    };
    const action = {
      ArrowLeft: move(-1, 0), ArrowRight: move(1, 0), ArrowUp: move(0, 1), ArrowDown: move(0, -1),
      n: jump(1), p: jump(-1), Enter: enter, Delete: remove, Backspace: remove, Escape: () => board.canvas.blur(),
    }[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  /** Several points may share a spot, so the one that the keyboard came to goes first. */
  #rowAtCursor() {
    const { points } = this.page.state;
    const isHere = (point) => point && this.cursor.every((value, j) => value === point[j]);
    return [this.#carried?.row, this.#cursorRow, points.findIndex(isHere)].find((row) => isHere(points[row]));
  }

  #moveCursor(to, cursorRow) {
    [this.cursor, this.#cursorRow] = [to, cursorRow];
    const { page } = this, row = this.#rowAtCursor();
    page.redraw();
    const found = row === undefined ? "" : `: point ${row + 1}, ${className(page.state, page.state.points[row][2])}`;
    page.announce(pair(to) + found);
  }

  #put(row, to, gesture) {
    const { points } = this.page.state;
    if (!points[row] || to.every((value, j) => value === points[row][j])) return;
    this.page.change({ points: points.with(row, [...to, points[row][2]]) }, gesture);
  }

  #add(at) {
    const { page } = this, { points } = page.state, label = Number(page.tool === "positive");
    if (points.length >= mostPoints) return page.warn(`The page holds at most ${mostPoints} points. Erase one first.`);
    page.change({ points: [...points, [...at, label]] });
    page.announce(`Added point ${points.length + 1}, ${className(page.state, label)}, at ${pair(at)}.`);
  }

  #remove(row) {
    if (row === undefined) return;
    this.page.change({ points: this.page.state.points.toSpliced(row, 1) });
    this.page.announce(`Erased point ${row + 1}.`);
  }
}
