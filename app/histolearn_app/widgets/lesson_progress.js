// The pages that this browser has finished. Storage may be denied; then nothing is kept.
const PROGRESS_KEY = "histolearn-finished"

function finishedPages() {
  try {
    return new Set(JSON.parse(localStorage.getItem(PROGRESS_KEY)))
  } catch {
    return new Set()
  }
}

function finishPage(lesson, number) {
  const pages = finishedPages()
  if (pages.has(`${lesson}/${number}`)) return
  try { localStorage.setItem(PROGRESS_KEY, JSON.stringify([...pages, `${lesson}/${number}`])) } catch {}
  document.dispatchEvent(new Event("histolearn-progress"))
}

function progressText(lesson, count) {
  const pages = finishedPages()
  const done = Array.from({ length: count }, (_, i) => `${lesson}/${i + 1}`).filter((page) => pages.has(page)).length
  if (done == count) return "✓ Done"
  return `${done} of ${count} ${count == 1 ? "page" : "pages"} done`
}
