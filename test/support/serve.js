// `holdfast serve`, with the puppet beside the usual agents.
import { serve } from '#bundle/serve.js'
import { puppetDefinition } from './puppet.js'

const { flags, puppetPort } = JSON.parse(process.argv[2])
await serve(flags, [puppetDefinition(puppetPort)])
