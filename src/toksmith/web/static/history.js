// Undo and redo for a panel's text. The browser's own history ends whenever a script sets a text,
// and knows nothing of a box that was removed.

const ONE_RUN = 1000; // the milliseconds between keys that are undone together

/** Gives `panel` a history of what `read` returns, which `write` puts back.
 *
 * Typing is recorded by itself. Call the function that this returns before any other change.
 */
export function keepHistory(panel, { read, write }) {
  const past = [];
  const future = [];
  const [undoButton, redoButton] = panel.querySelectorAll(".undo, .redo");
  const boxes = () => [...panel.querySelectorAll("textarea")];
  let run = {};

  function now() {
    const { selectionStart, selectionEnd } = document.activeElement;
    const focus = boxes().indexOf(document.activeElement);
    return { content: read(), focus, selection: [selectionStart, selectionEnd] };
  }

  function settle() {
    run = {};
    undoButton.disabled = past.length === 0;
    redoButton.disabled = future.length === 0;
  }

  function record() {
    past.push(now());
    future.length = 0;
    settle();
  }

  function move(from, to) {
    if (from.length === 0 || !panel.checkVisibility()) return;
    to.push(now());
    const { content, focus, selection } = from.pop();
    write(content);
    boxes()[focus]?.focus();
    boxes()[focus]?.setSelectionRange(...selection);
    settle();
  }

  const undo = () => move(past, future);
  const redo = () => move(future, past);
  undoButton.onclick = undo;
  redoButton.onclick = redo;

  panel.addEventListener("beforeinput", (event) => {
    const { inputType, target, timeStamp, isComposing } = event;
    const step = { historyUndo: undo, historyRedo: redo }[inputType];
    if (step) {
      event.preventDefault();
      return step();
    }
    if (event.defaultPrevented || !target.matches("textarea")) return;
    const replaces = target.selectionStart !== target.selectionEnd && !isComposing;
    const goesOn = run.target === target && run.inputType === inputType && timeStamp < run.until;
    if (replaces || !goesOn) record();
    run = { target, inputType, until: timeStamp + ONE_RUN };
  });

  // The keys work anywhere on the page, since a click on a button takes the focus out of the text.
  document.addEventListener("keydown", (event) => {
    const { key, code, ctrlKey, metaKey, altKey, shiftKey, target } = event;
    if (!(ctrlKey || metaKey) || altKey || !panel.checkVisibility()) return;
    if (target.matches("input:not([type=checkbox], [type=range])")) return;
    const letter = /^[ -~]$/.test(key) ? key.toUpperCase() : code.replace("Key", "");
    const step = { Z: shiftKey ? redo : undo, Y: ctrlKey && redo }[letter];
    if (!step) return;
    event.preventDefault();
    step();
  });

  settle();
  return record;
}
