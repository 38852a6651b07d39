// The Text view's texts and their branches, and which one is on show. None goes until the person removes it.

import { keepInAddress, writeAddress } from "./address.js";
import { state } from "./state.js";
import { Text } from "./text.js";

/** A parent comes before its children. `shownAt` is when the person last wrote or opened one. */
export const tree = { texts: [], shown: null, shownAt: 0, removed: [] };

export const childrenOf = (parent) => tree.texts.filter((text) => text.parent === parent);

const isUnder = (text, ancestor) => text === ancestor || (text.parent !== null && isUnder(text.parent, ancestor));

export function show(text) {
  Object.assign(tree, { shown: text, shownAt: performance.now() });
  writeAddress();
}

/** With its branches. */
export function remove(text) {
  const removed = tree.texts.filter((other) => isUnder(other, text));
  for (const each of removed) each.stop();
  tree.texts = tree.texts.filter((other) => !removed.includes(other));
  if (!text.isEmpty) tree.removed.push(removed);
  if (removed.includes(tree.shown)) show(text.parent ?? childrenOf(null).at(-1) ?? null);
}

export function undoRemoval() {
  const texts = tree.removed.pop();
  tree.texts.push(...texts);
  show(texts[0]);
}

function save() {
  const texts = tree.texts.filter((text) => !text.isEmpty);
  if (!texts.length) return null;
  const placeOf = (text) => (text.parent ? { parent: texts.indexOf(text.parent) } : { origin: text.origin });
  const followed = texts.indexOf(state.followed?.text);
  return {
    texts: texts.map((text) => ({ ...placeOf(text), ...text.saved() })),
    shown: texts.indexOf(tree.shown),
    followed: followed < 0 ? undefined : [followed, state.followed.position],
  };
}

function restore({ texts, shown, followed }) {
  for (const saved of texts) {
    const parent = tree.texts[saved.parent] ?? null;
    tree.texts.push(Text.restored(saved, parent?.origin ?? saved.origin, parent));
  }
  Object.assign(tree, { shown: tree.texts[shown] ?? tree.texts.at(-1) ?? null, shownAt: performance.now() });
  if (tree.texts[followed?.[0]]) state.followed = { text: tree.texts[followed[0]], position: Number(followed[1]) };
}

keepInAddress("tree", save, restore);
