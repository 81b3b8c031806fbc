import { checkAlive, checkReady, getOpenApi, getReferencePage, type Route } from '@pushmesh/contracts';
import type { Router } from '../http/router.ts';
import { describeRoutes, type ApiDocument } from './document.ts';
import { pagePolicy, renderPage } from './page.ts';

/** Wraps the router, so that every route which passes through it is in the reference. */
export function withReference(router: Router, addRoutes: (router: Router) => void): void {
  const routes: Route[] = [];
  const noting: Router = (route, ...rest) => {
    routes.push(route);
    router(route, ...rest);
  };
  addRoutes(noting);

  // Made when first asked for: most replicas never are.
  let document: ApiDocument | undefined;
  let page: string | undefined;
  const describe = () => (document ??= describeRoutes([...routes, checkAlive, checkReady]));

  noting(getOpenApi, async () => ({ ...describe() }));
  noting(getReferencePage, async ({ response }) => {
    response.set('Content-Security-Policy', pagePolicy).send((page ??= renderPage(describe())));
    return undefined;
  });
}
