// `npm run test:platforms`: other browsers than Chromium, and Windows' own Node. `.ci/run` installs what they need.
import { join } from 'node:path'
import t from 'tap'

t.setTimeout(0)
t.jobs = 2
for (const name of ['browsers.js', 'windows.js']) {
  // `t.spawn` always puts tap's loader in NODE_OPTIONS, which records coverage that nothing reads.
  const args = ['-u', 'NODE_OPTIONS', process.execPath, join(import.meta.dirname, name)]
  void t.spawn('env', args, { buffered: true, timeout: 900_000 }, name)
}
