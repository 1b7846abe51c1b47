import t from 'tap'
import { mayBeShortened, shorten } from '#plugins/transcript-storage/shorten.js'
import '../support/fresh-build.js'

t.test('a shortened event is told from others without parsing, also once it has been amended', async (t) => {
  const event = { pos: 2, ts: 1, type: 'assistant_text', id: 'a', text: '"full":{ '.repeat(5000) }
  const short = shorten(event, { blob: 'b', bytes: 50_000 })
  const amended = JSON.stringify({ ...JSON.parse(short), stamp: { outcome: 'allowed' } })
  t.same(
    [short, amended, JSON.stringify(event)].map((json) => mayBeShortened(Buffer.from(json))),
    [true, true, false],
  )
})
