// Usage: node fetch.js URL. Checks the `http` example with Node's fetch.
const assert = require("node:assert/strict");
const { randomBytes } = require("node:crypto");

async function main(url) {
  const delays = Array.from({ length: 50 }, (_, index) => 50 - index);
  const replies = await Promise.all(delays.map(async (ms) => (await fetch(`${url}/sleep/${ms}`)).text()));
  assert.deepEqual(replies, delays.map((ms) => `slept ${ms} ms\n`));

  const body = randomBytes(1 << 20);
  const echo = await fetch(`${url}/echo`, { method: "POST", body });
  assert(body.equals(Buffer.from(await echo.arrayBuffer())), "the echo differs");

  assert.equal((await fetch(`${url}/missing`)).status, 404);
  console.log("ok");
}

main(process.argv[2]);
