// Usage: node in_flight.js URL PID. Sends SIGTERM in the middle of an HTTP/2 request.
const assert = require("node:assert/strict");
const { once } = require("node:events");
const http2 = require("node:http2");
const { text } = require("node:stream/consumers");

async function main(url, pid) {
  const session = http2.connect(url);
  const request = session.request({ ":method": "POST", ":path": "/echo" });
  request.write("before, ");
  // Once a later request has been answered, the server has this one.
  await text(session.request({ ":path": "/" }));
  process.kill(Number(pid), "SIGTERM");
  await once(session, "goaway");
  request.end("and after");
  assert.equal(await text(request), "before, and after");
  console.log("ok");
}

main(...process.argv.slice(2));
