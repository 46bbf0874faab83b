// Usage: node notes.js HOST:PORT PID. Checks the streams of the `notes` example, and ends it.
const assert = require("node:assert/strict");
const { once } = require("node:events");
const WebSocket = require("ws");

async function main(address, pid) {
  const response = await fetch(`http://${address}/events`);
  assert.equal(response.headers.get("content-type"), "text/event-stream");
  const events = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let heard = "";
  const hear = async (wanted) => {
    while (!heard.includes(wanted)) {
      const { value, done } = await events.read();
      assert(!done, `the events ended without ${JSON.stringify(wanted)}`);
      heard += value;
    }
  };

  const socket = new WebSocket(`ws://${address}/socket`);
  await once(socket, "open");
  for (const text of ["first", "second"]) {
    socket.send(text);
    assert.match(String((await once(socket, "message"))[0]), /^note \d+\n$/);
    await hear(`data: ${text}\n\n`);
  }
  await hear(":\n\n"); // The keep-alive comment, which tokio's timer sends.

  // Both streams are still open. The events must end in good order, or this read throws.
  process.kill(Number(pid), "SIGTERM");
  while (!(await events.read()).done);
  console.log("ok");
}

main(...process.argv.slice(2));
