// The program that a keeper's watchdog runs when the keeper has died.
import { keeperFiles } from './files.ts'
import { reap } from '../../lib/node/processes.ts'

await reap(keeperFiles(process.argv[2]!))
