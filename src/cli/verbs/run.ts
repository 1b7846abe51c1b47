import { Machines, type Scope } from '../machines/machines.ts'

export type Verb<Options> = (machines: Machines, args: string[], options: Options) => Promise<void>

export interface PrintOptions {
  json?: boolean
}

export async function run<Options>(verb: Verb<Options>, args: string[], options: Options & Scope) {
  // A reader that has had enough, such as `head`, is no failure.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') process.exit()
    console.error(`holdfast: The output cannot be written: ${error.message}`)
    process.exit(1)
  })
  process.stderr.on('error', () => {})
  const machines = await Machines.open(options)
  await verb(machines, args, options).finally(() => machines.close())
}
