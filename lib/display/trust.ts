/** What each answer to "Do you trust this folder?" means. Not every agent can be kept from loading a folder's settings. */
export const TRUST_MEANS = {
  yes: 'Its hooks and settings apply. They can run commands as you.',
  no: 'Its hooks and settings stay off. Some agents then refuse to start.',
}
