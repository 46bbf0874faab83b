// Usage: node websocket.js URL. Checks the `websocket` example with the package ws.
const assert = require("node:assert/strict");
const { randomBytes } = require("node:crypto");
const { once } = require("node:events");
const WebSocket = require("ws");

async function main(url) {
  const socket = new WebSocket(url);
  await once(socket, "open");

  socket.send("héllo");
  assert.deepEqual(await once(socket, "message"), [Buffer.from("héllo"), false]);

  const bytes = randomBytes(4 << 20);
  socket.send(bytes);
  const [echo, isBinary] = await once(socket, "message");
  assert(isBinary && bytes.equals(echo), "the echo differs");

  socket.ping("there?");
  assert.equal(String(await once(socket, "pong")), "there?");

  socket.close(1000);
  assert.equal((await once(socket, "close"))[0], 1000);
  console.log("ok");
}

main(process.argv[2]);
