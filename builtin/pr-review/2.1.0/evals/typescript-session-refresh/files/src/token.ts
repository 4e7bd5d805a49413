export interface Token {
  value: string;
  expiresAt: number;
}

export function issue(value: string, lifetimeSeconds: number): Token {
  return { value, expiresAt: Math.floor(Date.now() / 1000) + lifetimeSeconds };
}
