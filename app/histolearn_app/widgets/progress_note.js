// lesson_progress.js is put in front of this file.
export function render({ model, el }) {
  const show = () => { el.textContent = progressText(model.lesson, model.count) }
  document.addEventListener("histolearn-progress", show)
  model.on("remove", () => document.removeEventListener("histolearn-progress", show))
  show()
}
