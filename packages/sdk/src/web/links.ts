/** The link in full if it is http(s). Any other, such as `javascript:` or an app's scheme, is never opened. */
export function webLink(link: string | null | undefined): string | undefined {
  if (!link) return undefined;
  try {
    const { protocol, href } = new URL(link, location.origin);
    return protocol === 'https:' || protocol === 'http:' ? href : undefined;
  } catch {
    return undefined;
  }
}
