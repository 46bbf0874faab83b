// Node's side of the rows that have one. Arguments: workload, size, milliseconds.
const promises = require("node:timers/promises");

const workload = process.argv[1];
const [size, millis] = process.argv.slice(2).map(Number);
const BATCH = 1000;
// Long enough for the compiler to reach its last tier.
const WARM_UP_MILLIS = 150;

const startMeter = () => ({ ops: 0, began: performance.now(), cpu: process.cpuUsage() });
let meter = startMeter();
let warm = false;

// Counts operations through a warm-up and then for `millis`, and ends the process.
function count() {
  if (++meter.ops % BATCH !== 0 || meter.ops < 4 * size) return;
  const elapsed = performance.now() - meter.began;
  if (warm && elapsed >= millis) {
    const { user, system } = process.cpuUsage(meter.cpu);
    const sample = { ops: meter.ops, wall: elapsed * 1e6, cpu: (user + system) * 1e3, user: user * 1e3 };
    console.log(JSON.stringify(sample));
    process.exit();
  }
  if (!warm && elapsed >= WARM_UP_MILLIS) [warm, meter] = [true, startMeter()];
}

function callbacks() {
  count();
  setImmediate(callbacks);
}

async function awaits() {
  for (;;) {
    await promises.setImmediate();
    count();
  }
}

const LINKS = 10;

function link(left) {
  count();
  if (left >= LINKS / 2) process.nextTick(link, left - 1);
  else if (left > 0) queueMicrotask(() => link(left - 1));
}

function ticks() {
  for (let chain = 0; chain < size; chain++) process.nextTick(link, LINKS - 1);
  setImmediate(ticks);
}

function mustNotFire() {
  throw new Error("a distant timer fired");
}

async function clearTimeouts() {
  for (let index = 0; index < size; index++) setTimeout(mustNotFire, 600000 + (index % 1000));
  for (;;) {
    for (let index = 0; index < BATCH; index++) {
      clearTimeout(setTimeout(mustNotFire, 601000 + index));
      count();
    }
    await promises.setImmediate();
  }
}

const chains = (start) => () => Array.from({ length: size }, () => start());
({ callbacks: chains(callbacks), promises: chains(awaits), ticks, clearTimeouts })[workload]();
