// The page: one state, the run that follows from it, and the controls that change either.

const UPDATE_MS = 1000, VISIT_MS = 120, GLIDE_MS = 400, FRAME_MS = 30, NOTICE_MS = 8000;
const RACE_EPOCH_MS = 1400; // the first; the nth takes an nth of that
const MOST_UNDONE = 100;
const hasAddress = location.protocol !== "about:"; // in a notebook's frame, it has none

class Playground {
  tool = "positive";
  lanes = [];
  #shown = []; // the trainer in each lane
  #earlier = [];
  #gesture = null;
  #timer = null;
  #saving = null;
  #passing = null;
  #stopGliding = () => {};

  /** Begin afresh, from the address. */
  open() {
    let state = stateFor();
    const refusal = refusalOf(() => (state = readAddress(location.hash)));
    clearTimeout(this.#saving);
    this.#setTimer(null);
    this.#adopt(state, boundsOf(state.points));
    if (refusal) this.warn(`This link cannot be used, so the page shows its own start. ${refusal}`);
  }

  /** The run keeps its place, or stays at its end. Changes with one `gesture` are undone together. */
  change(changes, gesture = null) {
    if (!gesture || gesture !== this.#gesture) {
      this.#earlier = [...this.#earlier, [this.state, this.bounds]].slice(-MOST_UNDONE);
    }
    this.#gesture = gesture;
    const staysAtEnd = this.run.visits && this.run.isOver && !("visits" in changes);
    this.#adopt({ ...this.state, ...changes }, this.bounds, staysAtEnd);
    this.#save();
  }

  /** Change to other points altogether: start again, and frame them anew. */
  replace(changes) {
    this.change({ ...changes, visits: 0 });
    this.bounds = boundsOf(this.state.points);
    this.redraw();
  }

  undo() {
    if (!this.#earlier.length) return;
    this.#gesture = null;
    this.#adopt(...this.#earlier.pop());
    this.#save();
  }

  #adopt(state, bounds, toTheEnd = false) {
    if (state.points !== this.state?.points) this.verdict = state.points.length ? separability(state.points) : null;
    Object.assign(this, { state, bounds, run: new Run(state) });
    this.run.advanceUntil(() => (toTheEnd ? this.run.isOver : this.run.visits >= state.visits));
    this.warn("");
    this.#showSettings();
    this.#show();
  }

  /** Go on until `isThere`, from the start if `afresh`. */
  #move(isThere, afresh = false) {
    const from = this.#shown.map(({ result }) => result);
    if (afresh) this.run = new Run(this.state);
    this.run.advanceUntil(isThere);
    this.#show(this.run.isRace || byId("speed").value > 5 ? null : from);
    this.#save();
  }

  goTo(visits) {
    this.#byHand(() => this.run.visits >= visits, visits < this.run.visits);
  }

  goToUpdate() {
    const { updates } = this.run;
    this.#byHand(() => this.run.updates > updates);
  }

  goToEnd() {
    this.#byHand(() => this.run.isOver);
  }

  #byHand(isThere, afresh) {
    this.#setTimer(null);
    this.#move(isThere, afresh);
    this.#announceRun();
  }

  toggle() {
    if (this.#timer !== null) return this.#byHand(() => true);
    if (this.run.hasStopped) this.run = new Run(this.state);
    this.#play();
  }

  /** Leave time to see the start. */
  setPlaying(playing) {
    this.#setTimer(playing ? UPDATE_MS : null);
  }

  /** Linger on an update and hurry past the rest. Where a wait would be shorter than a frame, take more visits. */
  #play() {
    const { run } = this, pace = byId("speed").value, { visits, updates, isOver, points } = run;
    const visitMs = run.isRace ? RACE_EPOCH_MS / (points.length + visits) : Math.min(VISIT_MS, 3000 / points.length);
    const hasNews = () => !isOver && run.isOver;
    const updateMs = run.isRace ? 0 : UPDATE_MS / run.trainers.length;
    const wait = () => ((run.visits - visits) * visitMs + (updateMs && (run.updates - updates) * updateMs)) / pace;
    this.#move(() => wait() >= FRAME_MS || hasNews());
    this.#setTimer(run.hasStopped || hasNews() ? null : wait());
    if (this.#timer === null) this.#announceRun();
  }

  #setTimer(milliseconds) {
    clearTimeout(this.#timer);
    this.#timer = milliseconds === null ? null : setTimeout(() => this.#play(), milliseconds);
    byId("play").textContent = milliseconds === null ? "Play" : "Pause";
  }

  /** Browsers limit how often the address may change, so this waits for a lull. */
  #save() {
    clearTimeout(this.#saving);
    this.#saving = setTimeout(() => this.saveNow(), 300);
  }

  saveNow() {
    clearTimeout(this.#saving);
    if (hasAddress) history.replaceState(null, "", writeAddress(this.state));
  }

  /** The length of a starting line's w where there was none: that of a typical first update. */
  usualLength() {
    const { points } = this.state, step = this.run.trainers.find((trainer) => trainer.step).step;
    return step * (Math.hypot(...columnsOf(points).flat()) / Math.sqrt(points.length) || 1);
  }

  /** Hand what is typed in `box` to `take`, and say so if that refuses it. */
  takeText(box, take) {
    box.onchange = () => {
      const refusal = refusalOf(() => take(box.value));
      box.ariaInvalid = Boolean(refusal);
      this.warn(refusal);
    };
  }

  /** A refusal stays until the next change. A notice that `passes` goes by itself. */
  warn(text, passes = false) {
    byId("warning").textContent = text;
    byId("warning-box").hidden = !text;
    if (text) byId("warning-box").scrollIntoView({ block: "nearest" });
    clearTimeout(this.#passing);
    if (passes) this.#passing = setTimeout(() => this.warn(""), NOTICE_MS);
  }

  announce(text) {
    byId("spoken").textContent = text;
  }

  #announceRun() {
    this.announce(this.#shown.map((_, place) => this.lanes[place].spoken).join(" Second rule: "));
  }

  #showSettings() {
    const { state } = this, { isRace } = this.run, count = isRace ? 1 : state.rules.length;
    byId("lanes").dataset.count = count;
    this.lanes.forEach((lane, place) => {
      lane.root.hidden = place >= count;
      if (place < count) lane.showSettings(state.rules[place], state.points, isRace);
    });
    // While the points are edited, the menu shows another entry, so that choosing their own brings them back.
    const isEdited = String(state.points) !== String(presets[state.data].state.points);
    byId("edited").textContent = `${byId("presets").querySelector(`[value="${state.data}"]`).text} (edited)`;
    byId("presets").value = isEdited ? "" : state.data;
    byId("proof").checked = state.proof;
    byId("source").textContent = presets[state.data].note;
    byId("ties").value = state.ties;
    byId("exact").checked = state.exact;
    byId("compare").ariaPressed = count === 2;
    byId("race").ariaPressed = Boolean(state.race);
    byId("undo").ariaDisabled = !this.#earlier.length;
    state.start.forEach((weight, j) => showText(byId(`start-${j}`), weight));
    this.showTools();
  }

  showTools() {
    looksOf(this.state).forEach((look, label) => {
      byId(label ? "positive" : "negative").replaceChildren(swatch(look), element("bdi", look[0]));
    });
    for (const tool of ["negative", "positive", "erase"]) byId(tool).ariaPressed = tool === this.tool;
  }

  #show(from = null) {
    const { run, verdict } = this, state = (this.state = { ...this.state, visits: run.visits });
    const { isRace } = run;
    this.#shown = isRace ? [leaderOf(run.trainers)] : run.trainers;
    this.#shown.forEach((trainer, place) => {
      const words = isRace ? describeRace(run.trainers, trainer)
        : { ...describeVisit(trainer, state.rules[place].name, state), news: describeRun(trainer) };
      this.lanes[place].showWords(trainer, words, isRace ? run.visits : trainer.visits);
    });
    const classic = this.#shown.find((trainer) => trainer instanceof Classic);
    const [headline, reason] = verdict ? describeVerdict(verdict, state, isRace ? null : classic)
      : ["There are no points yet.", "Choose a class, and click or tap the picture to add some."];
    if (byId("headline").textContent !== headline) byId("headline").textContent = headline; // or it is read out again
    byId("reason").textContent = reason;
    byId("verdict").dataset.tone = verdict?.widest ? "good" : verdict && verdict.kind !== "complete" ? "bad" : "";
    this.fitWords();
    this.#stopGliding();
    const moves = from && this.#shown.some(({ result }, place) => result !== from[place]);
    this.#stopGliding = glide(moves ? GLIDE_MS / byId("speed").value : 0, (part) => this.redraw(from, part));
  }

  fitWords() {
    document.querySelectorAll(".working, #verdict p").forEach(fitText);
  }

  redraw(from = null, part = 1) {
    const { state, run } = this, first = this.lanes[0].board;
    first.frame(this.bounds);
    if (!state.points.every((point) => first.shows(point))) this.bounds = boundsOf(state.points);
    this.#shown.forEach((trainer, place) => {
      const { board, editor } = this.lanes[place];
      board.frame(this.bounds);
      editor.offer(!run.visits && !run.isRace && trainer.step ? state.start : null);
      board.show(state, trainer, from?.[place] ?? trainer.result, part, {
        verdict: state.proof ? this.verdict : null,
        racers: run.isRace ? run.trainers : undefined, handles: editor.handles, cursor: editor.cursor,
        isCarrying: editor.isCarrying,
      });
    });
  }
}
