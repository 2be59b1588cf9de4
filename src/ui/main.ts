/** The page. `state/` holds what it knows and talks to the worker, and the components in the other folders show that. */
import { mount } from 'svelte';
import App from './App.svelte';
import './theme.css';

mount(App, { target: document.body });
