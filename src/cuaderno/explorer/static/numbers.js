// Numbers as people type them. A number box would drop the comma of "0,5" and read 5, so the boxes hold text.

import { PageError } from "./notices.js";
import { setup, t } from "./state.js";

export const withDecimalPoint = (typed) => typed.trim().replace(",", ".").replace("−", "-");

/** Such as a lone "-", on the way to a number. */
export const isHalfTyped = (typed) => /^[-+−]?[.,]?$/.test(typed) && typed !== "";

function wholeNumber(name, text, least, most) {
  const typed = text.trim();
  if (/^\d+$/.test(typed) && least <= Number(typed) && Number(typed) <= most) return Number(typed);
  const inWords = (lang) => t("page.not_whole", { name: t(`page.${name}`, {}, lang), least, most, typed }, lang);
  throw new PageError({ en: inWords("en"), es: inWords("es") });
}

export const asSeed = (typed) => wholeNumber("seed", typed, 0, 10 ** 15);

export const asMaxTokens = (typed) => wholeNumber("max_tokens", typed, 1, setup.limits.new_tokens);
