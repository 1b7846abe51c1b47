// The snapshots of a data folder in a process of their own, which a test can kill or put on a small disk.
import { openSnapshots } from '#plugins/checkpoints/snapshots/index.js'

const snapshots = openSnapshots({ data: process.argv[2], env: process.env, limits: { freeBytes: 0 } })
process.on('message', ([job, ...args]) =>
  snapshots[job](...args).then(
    (result) => process.send({ result }),
    ({ code, message }) => process.send({ error: { code, message } }),
  ),
)
