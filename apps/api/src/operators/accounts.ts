import {
  createFirstAdminLink,
  createOperator,
  deleteOperator,
  listOperators,
  resetOperator,
  updateOperator,
  type LinkView,
} from '@pushmesh/contracts';
import { findApps } from '@pushmesh/store/apps';
import { isUniqueViolation, type Queryable } from '@pushmesh/store/db';
import {
  changeOperator,
  findOperator,
  findOperators,
  hasWorkingAdmin,
  insertOperator,
  issueLink,
  removeOperator,
  replacePassword,
  type Operator,
} from '@pushmesh/store/operators';
import type { Context } from '../context.ts';
import type { Caller } from '../http/caller.ts';
import { ApiError, invalidField, notFound } from '../http/errors.ts';
import type { Router } from '../http/router.ts';
import { operatorView, tokenView } from './view.ts';

export const addOperator = (tx: Queryable, operator: Pick<Operator, 'email' | 'name' | 'admin'>) =>
  insertOperator(tx, operator).catch((error: unknown) => {
    if (!isUniqueViolation(error)) throw error;
    const message = `${operator.email} already has an account`;
    throw new ApiError(409, 'operator_exists', message, 'Change or reset that account.', 'email');
  });

async function newLink(tx: Queryable, operatorId: string | null): Promise<LinkView> {
  const link = tokenView(await issueLink(tx, operatorId));
  return { ...link, path: `/${operatorId ? 'welcome' : 'setup'}#${link.token}` };
}

/** Nobody changes their own rights, which also keeps the last admin from locking everybody out. */
function refuseOwnAccount(caller: Caller, id: string) {
  if (caller.kind !== 'operator' || caller.operator.id !== id) return;
  throw new ApiError(403, 'own_account', 'You cannot do this to your own account', 'Ask another admin.');
}

export function addAccountRoutes(router: Router, { db }: Context): void {
  async function requireOperator(id: string) {
    const operator = await findOperator(db, { id });
    if (!operator) throw notFound('operator');
    return operator;
  }

  async function requireApps(roles: object = {}) {
    const known = new Set((await findApps(db, Object.keys(roles))).map(({ id }) => id));
    const unknown = Object.keys(roles).find((id) => !known.has(id));
    if (unknown) throw invalidField('roles', `roles: no app has the id ${unknown}`);
  }

  router(createFirstAdminLink, async () => {
    if (!(await hasWorkingAdmin(db))) return newLink(db, null);
    const hint = 'Sign in, or run `pushmesh admin <email>` for a link to a new or a reset account.';
    throw new ApiError(409, 'admin_exists', 'The installation already has an admin', hint);
  });

  router(createOperator, async ({ body: { email, name, admin = false, roles } }) => {
    await requireApps(roles);
    const { id, link } = await db.$transaction(async (tx) => {
      const id = await addOperator(tx, { email, name, admin });
      await changeOperator(tx, id, { roles });
      return { id, link: await newLink(tx, id) };
    });
    return { ...operatorView(await requireOperator(id)), link };
  });

  router(listOperators, async () => (await findOperators(db)).map(operatorView));

  router(updateOperator, async ({ caller, params: { id }, body }) => {
    if (body.admin !== undefined || body.roles) refuseOwnAccount(caller, id);
    await requireOperator(id);
    await requireApps(body.roles);
    await db.$transaction((tx) => changeOperator(tx, id, body));
    return operatorView(await requireOperator(id));
  });

  router(deleteOperator, async ({ caller, params: { id } }) => {
    refuseOwnAccount(caller, id);
    await requireOperator(id);
    await removeOperator(db, id);
    return { success: true };
  });

  router(resetOperator, async ({ caller, params: { id } }) => {
    refuseOwnAccount(caller, id);
    await requireOperator(id);
    return db.$transaction(async (tx) => {
      await replacePassword(tx, id, null);
      return newLink(tx, id);
    });
  });
}
