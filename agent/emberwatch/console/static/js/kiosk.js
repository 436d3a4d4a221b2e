// The kiosk's siren, and its hold on the screen.

import { isLost, standing } from "./live.js";

const BLIND_GRACE_MS = 15000; // Long enough for the agent to be restarted unheard.
const audio = new AudioContext();
const soundOff = document.querySelector("#sound-off");
const silence = document.querySelector("#silence");
let blindSince = null;
let silenced = null;
let playing = { name: null };

// Each is a loop of [hertz, seconds]; 0 Hz is a rest.
const TUNES = {
  siren: [[960, 0.35], [720, 0.35], [960, 0.35], [720, 0.35], [0, 0.3]],
  chirp: [[520, 0.15], [0, 0.1], [390, 0.25], [0, 9.5]],
};

function recording(tune) {
  const rate = audio.sampleRate;
  const samples = tune.flatMap(([hertz, seconds]) =>
    Array.from({ length: seconds * rate }, (_, n) => 0.8 * Math.tanh(3 * Math.sin((2 * Math.PI * hertz * n) / rate))),
  );
  const buffer = new AudioBuffer({ length: samples.length, sampleRate: rate });
  buffer.copyToChannel(Float32Array.from(samples), 0);
  return buffer;
}

/** A looped recording needs no timer, so it sounds on in a covered or hidden window. */
function play(name) {
  if (name === playing.name) return;
  playing.source?.stop();
  const source = name && new AudioBufferSourceNode(audio, { buffer: recording(TUNES[name]), loop: true });
  source?.connect(audio.destination);
  source?.start();
  playing = { name, source };
}

/** What is wrong that cannot be acknowledged, and so may be silenced on this screen. */
const trouble = () => (isLost() ? "lost" : standing().faults);

function update() {
  blindSince = trouble() ? (blindSince ?? Date.now()) : null;
  if (silenced !== trouble()) silenced = null;
  const siren = "ringing" in standing() && !(isLost() && silenced);
  const chirp = trouble() && !silenced && Date.now() - blindSince > BLIND_GRACE_MS;
  play(siren ? "siren" : chirp ? "chirp" : null);
  silence.hidden = !playing.name || (siren && !isLost());
  soundOff.hidden = audio.state === "running";
}

function keepScreenOn() {
  if (!document.hidden) navigator.wakeLock?.request().catch(() => {});
}

silence.addEventListener("click", () => {
  silenced = trouble();
  update();
});
document.querySelector("#full-screen").addEventListener("click", () => {
  if (document.fullscreenElement) document.exitFullscreen();
  else document.documentElement.requestFullscreen();
});
// Browsers keep a page mute until it has been touched.
for (const kind of ["click", "keydown"]) document.addEventListener(kind, () => audio.resume());
audio.addEventListener("statechange", update);
document.addEventListener("standing", update);
document.addEventListener("visibilitychange", keepScreenOn);
keepScreenOn();
update();
