import { setFlagsFromString } from 'node:v8'

/** After a burst, V8 would keep up to 48 MB for young objects, and leave the buffers that they hold uncollected. */
export function keepHeapSmall() {
  const stopGrowth = () => setFlagsFromString('--semi-space-growth-factor=1')
  stopGrowth()
  // V8 sets that back to 2, for the whole process, whenever it makes a thread's heap.
  process.on('worker', (worker) => worker.once('online', stopGrowth))
}
