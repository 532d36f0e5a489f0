// @ts-check

/**
 * @typedef {{desired_temp: number, actual_temp: number, auto_heating: boolean,
 *   heating_on: boolean, switch_on: boolean}} Status
 * @typedef {{name: string, health: string, on: string, measurement: string}} Module
 * @typedef {{status: Status | null, status_age: number | null, leds: (boolean | null)[],
 *   modules: Module[] | null, modules_age: number | null}} Overview
 */

// The page asks again and again, and holds no connection, as a browser allows only six to a server.
const EVERY_MS = 300;
const PATIENCE_MS = 3000;

// The gateway reports each second, and the deployer every five.
const OLD_READINGS_S = 5;
const OLD_HEALTH_S = 20;

/** @type {Record<string, string>} */
const PLACES = {
  sgx: "SGX",
  sim: "simulated SGX, unprotected",
  trustzone: "emulated TrustZone, unprotected",
  sancus: "emulated Sancus, unprotected",
  native: "nothing: it is a plain process",
};

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

let token = sessionStorage.getItem("token") ?? "";

/** @type {Status | null} */
let latest = null;

/** Until this time a choice that was just made stays shown, while it is on its way to the heater. */
let chosenUntil = 0;
let isEditing = false;

/** A fragment is never sent to a server. It is taken off the address bar all the same. */
function takeTokenFromAddress() {
  const fragment = location.hash.slice(1);
  if (fragment) {
    try {
      takeToken(decodeURIComponent(fragment));
    } catch {
      takeToken(fragment);
    }
    history.replaceState(null, "", location.pathname);
  }
}

/** @param {string} text */
function takeToken(text) {
  token = text.trim().replace(/^["'“‘](.*)["'”’]$/, "$1");
}

/** @param {string} id @param {string} text */
function write(id, text) {
  // A screen reader reads a status out each time that it is set.
  if (element(id).textContent !== text) element(id).textContent = text;
}

/** @param {string} text @param {"live" | "stale" | "locked" | "silent" | "lost"} state */
function say(text, state) {
  write("state", text);
  const isReached = state === "live" || state === "stale";
  for (const id of ["toggle-switch", "modes"]) element(id).disabled = !isReached;
  document.body.classList.toggle("stale", state !== "live");
  if (!isReached) document.body.classList.add("unchecked");
  element("login").hidden = state !== "locked";
  element("renewal").hidden = state !== "lost";
}

/** @param {Status} status */
function showStatus(status) {
  write("switch", status.switch_on ? "On" : "Off");
  write("toggle-switch", status.switch_on ? "Switch off" : "Switch on");
  write("temperature", `${status.actual_temp.toFixed(1)} °C`);
  const how = status.auto_heating ? `keeping ${status.desired_temp.toFixed(1)} °C` : "by hand";
  write("heating", `Heater ${status.heating_on ? "on" : "off"}, ${how}`);
  if (Date.now() < chosenUntil) return;
  const mode = status.auto_heating ? "thermostat" : status.heating_on ? "on" : "off";
  element(`mode-${mode}`).checked = true;
  if (!isEditing && status.desired_temp !== 0) element("desired").value = status.desired_temp.toFixed(1);
}

/** @param {Module[]} modules */
function showModules(modules) {
  const rows = modules.map(({ name, health, on, measurement }) => {
    const row = document.createElement("tr");
    const short = on === "native" ? "" : `${measurement.slice(0, 16)}…`;
    for (const text of [name, health, PLACES[on] ?? on, short]) row.insertCell().textContent = text;
    row.title = on === "native" ? "" : measurement;
    row.classList.toggle("unwell", health !== "running");
    return row;
  });
  if (rows.map((it) => it.textContent).join("") !== element("modules").textContent) {
    element("modules").replaceChildren(...rows);
  }
}

/** @param {Overview} overview */
function show({ status, status_age, leds, modules, modules_age }) {
  latest = status;
  if (status) showStatus(status);
  ["heating-led", "switch-led"].forEach((id, at) => {
    element(id).classList.toggle("lit", leds[at] === true);
    write(`${id}-text`, `LED ${leds[at] === null ? "unknown" : leds[at] ? "lit" : "dark"}`);
  });
  showModules(modules ?? []);
  const isChecked = modules_age !== null && modules_age < OLD_HEALTH_S;
  document.body.classList.toggle("unchecked", !isChecked);
  write("checked", isChecked ? "As the deployer has checked them." : "No deployer is watching them.");

  const unwell = (isChecked ? (modules ?? []) : []).filter((it) => it.health !== "running");
  if (unwell.length > 0) {
    say(`Not live: ${unwell.map((it) => `${it.name} ${it.health}`).join(", ")}.`, "stale");
  } else if (status_age === null) {
    say("Not live: the gateway has not reported yet.", "stale");
  } else if (status_age > OLD_READINGS_S) {
    say(`Not live: the gateway last reported ${status_age} s ago.`, "stale");
  } else {
    say(isChecked ? "Live" : "The gateway is live, and the devices' health is not known.", "live");
  }
}

/** @param {string} path @param {object} [body] */
const ask = (path, body) =>
  fetch(path, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  });

/** @param {string} path @param {object} body */
async function post(path, body) {
  const response = await ask(path, body).catch(() => undefined);
  write("fault", response?.ok ? "" : "That was not confirmed; look, and try again.");
}

async function look() {
  if (!token) return say("Give the token that the deployer printed.", "locked");
  if (/[^ -~]/.test(token)) return say("That token has a character that no token has; copy it again.", "locked");
  const asked = token;
  const response = await ask("/overview");
  if (response.status === 401) return say("That token is wrong; give the one that the deployer printed last.", "locked");
  show(await response.json());
  sessionStorage.setItem("token", asked);
}

async function keepLooking() {
  await look().catch((cause) =>
    cause.name === "TimeoutError"
      ? say("Not live: the home does not answer.", "silent")
      : say("Not live: the home cannot be reached.", "lost"),
  );
  setTimeout(keepLooking, EVERY_MS);
}

/** @param {"off" | "on" | "thermostat"} mode */
function choose(mode) {
  if (mode === "thermostat" && !element("desired").reportValidity()) return;
  chosenUntil = Date.now() + 1000;
  element(`mode-${mode}`).checked = true;
  if (mode !== "thermostat") return post("/enable-heating", { enable: mode === "on" });
  isEditing = false;
  post("/set-desired-temp", { temp: element("desired").valueAsNumber });
}

element("toggle-switch").onclick = () => post("/enable-switch", { enable: !latest?.switch_on });
element("mode-off").onchange = () => choose("off");
element("mode-on").onchange = () => choose("on");
element("mode-thermostat").onchange = () => choose("thermostat");
element("desired").oninput = () => {
  isEditing = true;
};
element("desire").onsubmit = (event) => {
  event.preventDefault();
  choose("thermostat");
};
element("login").onsubmit = (event) => {
  event.preventDefault();
  takeToken(element("token").value);
};
element("reload").onclick = () => location.reload();
window.onhashchange = takeTokenFromAddress;
takeTokenFromAddress();
keepLooking();
