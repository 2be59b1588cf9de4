export { SITE_HEADERS as ISOLATION_HEADERS } from '../../site/headers.ts';
