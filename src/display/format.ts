export * from '../../lib/display/format.ts'
