import type { Token } from "./token";

export class Session {
  private token?: Token;

  /** The provider allows ten logins an hour. */
  constructor(private readonly login: () => Promise<Token>) {}

  async authorization(): Promise<string> {
    if (!this.token) {
      this.token = await this.login();
    }
    return `Bearer ${this.token.value}`;
  }
}
