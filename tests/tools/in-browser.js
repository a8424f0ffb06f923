// Opens each linked page in a frame, and passes it to the script. Each frame is added before the
// last one's load event ends, which holds back this page's own, and so Chromium's dump of it.
import { examine } from "./script.js";

const names = [...document.links].map((link) => link.getAttribute("href"));

function say(line) {
  document.querySelector("pre").append(`\nsaid: ${line}\n`);
}

function openNext() {
  const name = names.shift();
  const frame = Object.assign(document.createElement("iframe"), {
    src: name,
    width: 1280,
    height: 900,
  });
  const started = performance.now();
  frame.addEventListener("load", () => {
    frame.contentWindow.addEventListener("error", (event) =>
      say(`${name} failed: ${event.message}`),
    );
    try {
      examine({ name, started, window: frame.contentWindow, document: frame.contentDocument }, say);
    } catch (error) {
      say(`${name} failed: ${error.message}`);
    }
    if (names.length > 0) {
      openNext();
      frame.remove();
    }
  });
  document.body.append(frame);
}

openNext();
