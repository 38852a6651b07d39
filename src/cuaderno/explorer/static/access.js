// The server's token. The first address carries it, and it then stays in this browser and out of every link.

import { byId } from "./dom.js";

const KEY = "cuaderno-token";

/** Another tab may have brought a newer one, after the server was started again. */
export const authorization = (token = localStorage.getItem(KEY)) => ({ authorization: `Bearer ${token}` });

/** The server's `setup` for a token that it accepts, or else null. */
async function tryToken(token) {
  if (!/^\w+$/.test(token ?? "")) return null;
  const response = await fetch("api/setup", { method: "POST", body: "{}", headers: authorization(token) });
  if (!response.ok) return null;
  localStorage.setItem(KEY, token);
  return response.json();
}

function takeTokenFromAddress() {
  const address = new URL(location.href);
  const token = address.searchParams.get("token");
  if (token === null) return null;
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
  return token;
}

/** Asks for the token without leaving the address, which may hold someone's text. */
function askForToken() {
  document.body.classList.add("locked");
  return new Promise((resolve) => {
    byId("token").addEventListener("input", async (event) => {
      const found = await tryToken(event.target.value.trim().split("token=").at(-1));
      byId("wrong-token").hidden = Boolean(found) || !event.target.value;
      if (!found) return;
      document.body.classList.remove("locked");
      resolve(found);
    });
  });
}

export async function unlock() {
  return (await tryToken(takeTokenFromAddress())) ?? (await tryToken(localStorage.getItem(KEY))) ?? askForToken();
}
