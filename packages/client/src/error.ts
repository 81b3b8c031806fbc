import type { CodedError, ErrorBody } from './contracts.ts';

interface Failure {
  code: string;
  status?: number;
  explain?: ErrorBody['explain'];
  errors?: CodedError[];
  requestId?: string;
  retryAfterMs?: number;
  mayHaveApplied: boolean;
  cause?: unknown;
}

/** A call that the api refused, or that got no usable answer. */
export class PushmeshError extends Error {
  override readonly name = 'PushmeshError';
  /** The api's `explain.code`; or else `timeout`, `network` or `unexpected_answer`. */
  readonly code: string;
  /** Missing if no answer came. */
  readonly status: number | undefined;
  readonly explain: ErrorBody['explain'] | undefined;
  /** The details of a conflict between users, such as which aliases are taken. Empty for other failures. */
  readonly errors: CodedError[];
  readonly requestId: string | undefined;
  readonly retryAfterMs: number | undefined;
  /** False if it is certain that no try changed anything. */
  mayHaveApplied: boolean;
  /** Repeat the call with this key to be sure that it takes effect only once. */
  idempotencyKey: string | undefined;

  constructor(message: string, failure: Failure) {
    super(message, { cause: failure.cause });
    this.code = failure.code;
    this.status = failure.status;
    this.explain = failure.explain;
    this.errors = failure.errors ?? [];
    this.requestId = failure.requestId;
    this.retryAfterMs = failure.retryAfterMs;
    this.mayHaveApplied = failure.mayHaveApplied;
  }

  /** The same call may succeed later. */
  get isPassing(): boolean {
    return this.status === undefined || this.status >= 500 || this.status === 408 || this.status === 429;
  }
}
