// What was pasted into the notebook view, and its results. They outlast a reload of this tab, and go in no link.

const KEY = "cuaderno-drafts";

export const drafts = {
  pasted: "",
  claims: "",
  against: "note",
  results: {},
  ...JSON.parse(sessionStorage.getItem(KEY)),
};

export function saveDrafts() {
  try {
    sessionStorage.setItem(KEY, JSON.stringify(drafts));
  } catch {
    // There is no room for them all, and results can be made again.
    sessionStorage.setItem(KEY, JSON.stringify({ ...drafts, results: {} }));
  }
}
