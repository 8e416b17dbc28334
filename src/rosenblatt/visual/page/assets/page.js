// Text and controls, for every page. Users' text only ever goes into text nodes.

const byId = (id) => document.getElementById(id);
const thousands = (count) => count.toLocaleString("en-US");
const counted = (count, noun) => `${thousands(count)} ${noun}${count === 1 ? "" : "s"}`;
const embedded = JSON.parse(byId("data").textContent);
const still = matchMedia("(prefers-reduced-motion: reduce)");

function element(tag, children, className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...[children].flat());
  return made;
}

/** Call `paint` with shares that ease from 0 to 1. Return a function that stops it. */
function glide(milliseconds, paint) {
  const began = performance.now();
  let request = null;
  (function next() {
    const time = milliseconds && !still.matches ? Math.min(1, (performance.now() - began) / milliseconds) : 1;
    paint((1 - Math.cos(Math.PI * time)) / 2);
    if (time < 1) request = requestAnimationFrame(next);
  })();
  return () => cancelAnimationFrame(request);
}

/** Give `root` its keys, its menu of speeds and its full screen. `actions` go by the ids of their buttons. */
function connectControls(root, actions, ownKeys) {
  const speed = byId("speed");
  const changeSpeed = (by) => (speed.selectedIndex = Math.max(0, Math.min(speed.length - 1, speed.selectedIndex + by)));
  const full = () => {
    if (document.fullscreenElement) document.exitFullscreen();
    else if (document.fullscreenEnabled) root.requestFullscreen();
  };
  const keys = {
    "-": () => changeSpeed(-1), "+": () => changeSpeed(1), "=": () => changeSpeed(1), f: full, F: full,
    " ": actions.play, ...ownKeys,
  };
  for (const [id, action] of Object.entries({ ...actions, full })) byId(id).onclick = () => action();
  byId("full").hidden = !document.fullscreenEnabled;
  // After a click with a pointer, the space bar should play rather than press that button again.
  root.addEventListener("click", (event) => event.detail && document.activeElement.closest("button")?.blur());

  let inUse = false;
  for (const type of ["pointerdown", "focusin"]) {
    document.addEventListener(type, ({ target }) => (inUse = root.contains(target)));
  }

  document.addEventListener("keydown", (event) => {
    const { key, target } = event, { top, bottom } = root.getBoundingClientRect();
    // While the picture is out of sight, and on a control that has a use for them, keys keep their meaning.
    const edge = inUse ? 0 : 0.25 * innerHeight; // once it has been used, any part of it will do
    const inSight = top < innerHeight - edge && bottom > edge;
    const presses = key === " " && target.matches("button:not(#full), summary, [type=checkbox]");
    const types = target.closest("dialog, [type=text]") || (key !== " " && target.matches("select:not(#speed)"));
    const modified = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z"); // Ctrl+Z undoes, as Z does
    if (!inSight || presses || types || modified || event.defaultPrevented || !Object.hasOwn(keys, key)) return;
    event.preventDefault();
    keys[key]();
  });
}
