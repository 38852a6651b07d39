"""A small vault about operating systems, for searching, and a way to write any other."""

NOTES = {
    "Procesos/Interbloqueo.md": """\
---
aliases: [deadlock, abrazo mortal]
---
# Definición

Es la situación en la que varios procesos esperan para siempre un recurso que retiene otro de ellos.

## Condiciones

Solo puede darse si se cumplen cuatro condiciones:

1. Exclusión mutua
2. Retención y espera
3. Ausencia de expropiación
4. Espera circular
""",
    "Procesos/Semáforo.md": """\
Un semáforo es un contador protegido que regula el acceso a un recurso. Lo propuso Dijkstra en 1965.

## Sintaxis

```c
sem_wait(&turno);
```

```dataview
LIST FROM #secreto
```
""",
    "Procesos/Planificación.md": """\
El planificador reparte el procesador entre los procesos listos. Cuando faltan marcos, recurre al
[[Intercambio|swapping]].

## Tiempo de retorno

El tiempo de retorno se calcula como $$T = t_f - t_0$$

donde $t_f$ es el instante final y $t_0$ el de llegada.
""",
    "Memoria/Intercambio.md": "Consiste en copiar al disco un proceso entero para dejar sitio a otro.\n",
    "Memoria/Paginación.md": "La paginación divide la memoria en marcos. Una página suele ocupar 4 kilobytes.\n",
    "Pendiente.md": "- [ ] Averiguar qué es un hipervisor\n",
}


def write_vault(folder, notes=NOTES):
    for name, text in notes.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder
