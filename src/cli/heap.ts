import { setFlagsFromString } from 'node:v8'

/** Left to itself, V8 keeps up to 48 MB for young objects, and lets old garbage grow to several times what is in use. */
export function keepHeapSmall() {
  setFlagsFromString('--heap-growing-percent=50')
  // For a young heap this small, waking other threads to collect it, or collecting it early, costs more than it saves.
  setFlagsFromString('--no-parallel-scavenge')
  setFlagsFromString('--no-minor-gc-task')
  const stopYoungGrowth = () => setFlagsFromString('--semi-space-growth-factor=1')
  stopYoungGrowth()
  // V8 sets that back to 2, for the whole process, whenever it makes a thread's heap.
  process.on('worker', (worker) => worker.once('online', stopYoungGrowth))
}
